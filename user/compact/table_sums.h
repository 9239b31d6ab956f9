/* Adds up one table of a piece. All of its strings and stacks are numbers of one profile. */
#pragma once

#include "store/blocks/piece.h"

struct table_sums {
	struct piece_table table;
	enum table_kind kind;
	struct time_span span;
	size_t counter_count;
	struct dict task_keys, row_keys, point_keys;
	/* Where counters are coarser than rows, the first row of their time carries them all. */
	struct dict carrier_keys;
	u32_vec carriers, carrier_of_row;
	u32_vec last_slices; /* for TABLE_TASKS, whose rows have the first */
};

void table_sums_init(struct table_sums *sums, enum table_kind kind, struct time_span span,
		     const struct metadata *metadata);

/* Returns the task's number in the table. */
uint32_t table_sums_add_task(struct table_sums *sums, struct task task);

/* Adds a row whose task is such a number. Its own slice is ignored. */
void table_sums_add_row(struct table_sums *sums, struct row row, int64_t time,
			const uint64_t *counters);

/* Adds those of the vitals that belong in the table. */
void table_sums_add_vitals(struct table_sums *sums, const struct vitals *from);

/* Adds a table of the same kind, from a shorter piece that begins at `start`. */
void table_sums_add_table(struct table_sums *sums, const struct piece_table *table, int64_t start);

/* Returns whether it has outgrown the memory that one table may take. */
bool table_sums_are_too_large(const struct table_sums *sums);

/* Returns the table, which the caller frees, and frees the rest. */
struct piece_table table_sums_finish(struct table_sums *sums);
