/*
 * Sums perf counters for things that the caller numbers, such as stacks, functions or processes.
 * There is a column for each counter, and one for each ratio, such as IPC, that two counters or two
 * sampled events give.
 *
 * Older recorders wrote "mixed" rows, whose counts include those of other threads. All other rows
 * are "clean". A ratio comes from the clean ones where there are enough of them.
 */
#pragma once

#include "model/profile.h"
#include "model/ratios.h"

struct fraction {
	uint64_t top, bottom; /* A plain count uses only `top`. */
	uint64_t samples;
};

struct counter_cell {
	struct fraction all, clean;
	bool was_counted;
};

struct counter_column {
	char name[EVENT_NAME_SIZE];
	const struct ratio *ratio; /* NULL for a plain count. */
	bool is_of_sampled_events;
	/* A table may omit this column, because another one says it better. */
	bool is_secondary;
	bool has_mixed;
	uint64_t enabled_ns, running_ns;
	VEC(struct counter_cell) cells;
};

/* Says which of the current file's counters give a column's numerator and denominator. */
struct counter_feed {
	uint32_t column;
	int top, bottom;
};

/* A zeroed struct is empty and ready for use. */
struct counter_sums {
	VEC(struct counter_column) columns;
	VEC(struct counter_feed) feeds;
};

void counter_sums_free(struct counter_sums *sums);

/*
 * Starts a file, whose rows the following calls add. With `with_sampled_events`, the caller must
 * add the files of both events of a ratio.
 */
void counter_sums_enter(struct counter_sums *sums, const struct metadata *metadata,
			bool with_counters, bool with_sampled_events);

/* Adds a row to the cells of `number`. `counters` are its values, in the metadata's order. */
void counter_sums_add(struct counter_sums *sums, uint32_t number, const struct row *row,
		      const uint64_t *counters);

/* Adds one of `from`'s cells to one of `to`'s, in each column. `to` must have no other input. */
void counter_sums_fold(struct counter_sums *to, uint32_t to_number, const struct counter_sums *from,
		       uint32_t from_number);

/* Returns whether the file's event forms a ratio with another event of the same recording. */
bool sampled_event_has_ratio(const struct metadata *metadata);

struct counter_figure {
	double value; /* NAN if it is unknown. */
	/* The share of the count, or of a ratio's samples, that is from clean rows. */
	double clean;
	bool is_mixed;
};

/* Returns the count or the ratio in one cell of a column. */
struct counter_figure counter_figure(const struct counter_column *column, uint32_t number);

/* Returns the IPC column, or NULL if there is none. */
const struct counter_column *counter_sums_ipc(const struct counter_sums *sums);

/* Returns the reason why there is no IPC column, as a clause for a message. */
const char *counter_sums_why_no_ipc(const struct counter_sums *sums,
				    const struct metadata *minutes);
