/*
 * Reads a selection and sums its samples by stack. Nearly every analysis starts here: it either
 * works on the finished totals, or passes in an observer to see the rows as they are read.
 *
 * The sums are kept by "place". A place is a stack, or a stack with the source line of its leaf if
 * lines were asked for. Places are numbered from 0.
 */
#pragma once

#include "analysis/core/counter_sums.h"
#include "analysis/core/coverage.h"
#include "analysis/core/row_filter.h"
#include "model/lock_waits.h"

#define WEIGHT_CPU "cpu"
#define WEIGHT_WAIT "wait-time"
#define WEIGHT_WALL "wall-time"
#define WEIGHT_SAMPLES "samples"

/* A number of samples, and what they stand for, such as nanoseconds of CPU time. */
struct amount {
	uint64_t samples, weight;
};

static inline void amount_add(struct amount *to, struct amount more)
{
	to->samples += more.samples;
	to->weight += more.weight;
}

static inline double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static inline bool weight_has_waits(const char *weight)
{
	return !strcmp(weight, WEIGHT_WAIT) || !strcmp(weight, WEIGHT_WALL);
}

/* Returns whether the weight with that name is in nanoseconds. */
static inline bool weight_is_time(const char *weight)
{
	return !strcmp(weight, WEIGHT_CPU) || !strcmp(weight, LOCK_WAIT_EVENT) ||
	       weight_has_waits(weight);
}

/*
 * The unit for a weight over time, such as "cores" or "page-faults/s". Multiply the weight per
 * nanosecond by `per_nanoseconds` to get a figure in it.
 */
struct rate_unit {
	char name[EVENT_NAME_SIZE + 4];
	double per_nanoseconds;
};

struct rate_unit rate_unit_of(const char *weight);

/* Identifies a place. `file` is a string of the profile, and 0 if there is no source line. */
struct place_key {
	uint32_t stack, file, line;
};

struct selected_row {
	const struct row *row;
	struct amount amount;
};

typedef VEC(struct selected_row) selected_rows;

/* Receives the selected rows of one file at a time. The rows of each stack are adjacent. */
struct row_observer {
	void (*on_rows)(void *context, const struct row_filter *filter, selected_rows *rows);
	void *context;
	/* The detail that the observer needs. The totals' stacks may be just as coarse. */
	struct aggregation aggregation;
	/* It needs the vitals, or the owners of cgroups, which are stored as vitals. */
	bool needs_owners;
	/* Beside CPU time, it also gets the files of WAIT_EVENT. They stay out of the totals. */
	bool takes_waits;
};

struct totals_request {
	const struct selection *selection;
	/* WEIGHT_CPU, WEIGHT_SAMPLES, a counter's name, or NULL for the event's own weight. */
	const char *weight;
	bool by_line, with_counters;
	void (*show_progress)(size_t done, size_t total);
	const struct row_observer *observer; /* May be NULL. */
};

struct totals {
	char event[EVENT_NAME_SIZE], unit[UNIT_NAME_SIZE];
	enum time_kind time; /* With waits, the event is the one that they were recorded beside. */
	bool with_idle;
	struct profile profile;
	struct dict place_keys;
	VEC(struct amount) by_place;  /* It is 0 where only another event's samples landed. */
	struct counter_sums counters; /* They are numbered by place too. */
	/* If this is false, the columns only say for how long each counter ran. */
	bool has_counters;
	struct amount all;
	struct coverage coverage;

	struct dict counter_names, other_events; /* The names of those that the files have. */
	/* It is filled only if the selection names no event. */
	struct dict hosts_of_other_events;
	/* The samples in files that lack the counter chosen as the weight. */
	uint64_t uncounted_samples;
	uint64_t mixed_weight, samples_in_other_unit;
	/* For how long the event and the waits were recorded, summed over the hosts. */
	int64_t event_recorded_ns, waits_recorded_ns;
	bool was_widened_for_idle;
};

/* Reads and sums the selection. Returns 0 or SOURCE_FAILED. Free the totals either way. */
MUST_CHECK int totals_compute(const struct totals_request *request, struct totals *totals);
void totals_free(struct totals *totals);

/* Returns the name of the event's own weight, which is WEIGHT_CPU for a clock. */
static inline const char *totals_own_weight(const struct totals *totals)
{
	if (totals->time != TIME_CPU)
		return totals->time == TIME_WAIT ? WEIGHT_WAIT : WEIGHT_WALL;
	if (!strcmp(totals->unit, WAIT_UNIT) && event_is_of_waits(totals->event))
		return WEIGHT_WAIT;
	return strcmp(totals->unit, UNIT_OF_TIME) ? totals->event : WEIGHT_CPU;
}

static inline const struct place_key *totals_place(const struct totals *totals, uint32_t place)
{
	return dict_key(&totals->place_keys, place);
}

static inline struct stack totals_stack(const struct totals *totals, uint32_t place)
{
	return profile_stack(&totals->profile, totals_place(totals, place)->stack);
}

struct incomplete_count {
	const char *marker;
	uint64_t samples;
};

typedef VEC(struct incomplete_count) incomplete_count_vec;

/* Counts the samples with incomplete stacks by cause, most first. The caller frees the array. */
incomplete_count_vec totals_incomplete_stacks(const struct totals *totals);
