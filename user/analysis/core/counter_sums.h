/*
 * Sums counters under the caller's own numbers: of stacks, functions or processes.
 * There is a column for each counter, and for each ratio that two of them, or two
 * sampled events, give. All zeroes is empty.
 */
#pragma once

#include "model/profile.h"
#include "model/ratios.h"

struct fraction {
	uint64_t top, bottom; /* a count has only a top */
	uint64_t samples;
};

struct counter_cell {
	struct fraction all, clean;
	bool was_counted;
};

struct counter_column {
	char name[EVENT_NAME_SIZE];
	const struct ratio *ratio; /* NULL for a count */
	bool is_of_sampled_events;
	bool is_secondary; /* another column says it better, so a table can leave this one out */
	bool has_mixed;
	uint64_t enabled_ns, running_ns;
	VEC(struct counter_cell) cells;
};

/* Where a column's top and bottom are in the current file's rows. */
struct counter_feed {
	uint32_t column;
	int top, bottom;
};

struct counter_sums {
	VEC(struct counter_column) columns;
	VEC(struct counter_feed) feeds;
};

void counter_sums_free(struct counter_sums *sums);

/* The rows that follow are this metadata's. Sampled events' ratios need all their files' rows. */
void counter_sums_enter(struct counter_sums *sums, const struct metadata *metadata,
			bool with_counters, bool with_sampled_events);

/* `counters` are in the metadata's order. */
void counter_sums_add(struct counter_sums *sums, uint32_t number, const struct row *row,
		      const uint64_t *counters);

/* Adds one of `from`'s cells to one of `to`'s, in each column. `to` is fed from nothing else. */
void counter_sums_fold(struct counter_sums *to, uint32_t to_number, const struct counter_sums *from,
		       uint32_t from_number);

/* Whether the metadata's event is in a ratio with one that was sampled beside it. */
bool sampled_event_has_ratio(const struct metadata *metadata);

struct counter_figure {
	double value; /* NAN if it is not known */
	double clean; /* the share of a count, or of a ratio's samples, from clean intervals */
	bool is_mixed;
};

struct counter_figure counter_figure(const struct counter_column *column, uint32_t number);

/* NULL if there is none. */
const struct counter_column *counter_sums_ipc(const struct counter_sums *sums);

/* Why there is none, as a clause. */
const char *counter_sums_why_no_ipc(const struct counter_sums *sums,
				    const struct metadata *minutes);
