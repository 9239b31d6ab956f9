/* Sums a selection by stack and by source line, and says how far the sums can be trusted. */
#pragma once

#include "analysis/core/counter_sums.h"
#include "analysis/core/coverage.h"
#include "analysis/core/row_filter.h"
#include "model/lock_waits.h"

#define WEIGHT_CPU "cpu"
#define WEIGHT_SAMPLES "samples"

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

static inline bool weight_is_time(const char *weight)
{
	return !strcmp(weight, WEIGHT_CPU) || !strcmp(weight, LOCK_WAIT_EVENT);
}

/* How a weight over time is told: its rate is the weight in so many nanoseconds. */
struct rate_unit {
	char name[EVENT_NAME_SIZE + 4];
	double per_nanoseconds;
};

struct rate_unit rate_unit_of(const char *weight);

/* A stack, and the source line of its leaf if lines were asked for. `file` is 0 for none. */
struct place_key {
	uint32_t stack, file, line;
};

struct selected_row {
	const struct row *row;
	struct amount amount;
};

typedef VEC(struct selected_row) selected_rows;

/* Sees the rows that are summed, a file at a time. A stack's rows lie together. */
struct row_observer {
	void (*on_rows)(void *context, const struct row_filter *filter, selected_rows *rows);
	void *context;
	struct aggregation aggregation; /* its stacks are also all that is needed of the totals' */
	bool needs_owners;		/* which come with the vitals */
};

struct totals_request {
	const struct selection *selection;
	/* WEIGHT_CPU, WEIGHT_SAMPLES, a counter's name, or NULL for the event's own. */
	const char *weight;
	bool by_line, with_counters;
	void (*show_progress)(size_t done, size_t total);
	const struct row_observer *observer; /* or NULL */
};

struct totals {
	char event[EVENT_NAME_SIZE], unit[UNIT_NAME_SIZE];
	struct profile profile;
	struct dict place_keys;
	VEC(struct amount) by_place;  /* 0 where only another event's samples landed */
	struct counter_sums counters; /* by place */
	bool has_counters;	      /* else their columns tell only how long each was counted */
	struct amount all;
	struct coverage coverage;

	struct dict counter_names, other_events; /* that the files have */
	struct dict hosts_of_other_events;	 /* if no event was chosen */
	uint64_t uncounted_samples;		 /* from files that lack the weight's counter */
	uint64_t mixed_weight, samples_in_other_unit;
};

MUST_CHECK int totals_compute(const struct totals_request *request, struct totals *totals);
void totals_free(struct totals *totals);

/* The name of the event's own weight. */
static inline const char *totals_own_weight(const struct totals *totals)
{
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

/* The samples whose stacks are incomplete, by cause, most first. */
incomplete_count_vec totals_incomplete_stacks(const struct totals *totals);
