/*
 * A block is read in pieces. A piece covers five minutes, an hour, six hours or a day, and has its
 * samples and vitals summed in several ways, each of which is a table. A reader covers its time
 * with the longest pieces that fit, and loads only the tables that it needs.
 */
#pragma once

#include "model/profile.h"

/* These numbers are stored in blocks. */
enum table_kind {
	/* Rows. All keep the cgroup, its owner and the program, and lose the CPU and the site. */
	TABLE_STACKS,	/* whole stacks */
	TABLE_SPINNERS, /* whole stacks with their PIDs, but only those that wait for a lock */
	TABLE_COARSE,	/* coarse stacks over time */
	TABLE_TASKS,   /* coarse stacks with their threads, and when each was first and last seen */
	TABLE_SIGNALS, /* the tracks of `explain`, and coarse stacks without their cgroups */
	/* Vitals. */
	TABLE_STEAL, /* of all CPUs together, as finely as TABLE_COARSE */
	TABLE_HOST_VITALS,
	TABLE_CGROUP_VITALS,
	TABLE_TASK_VITALS,
	TABLE_KIND_COUNT,
};

/* Sets of tables have a bit for each kind. */
#define TABLE_BIT(kind) (1U << (kind))
#define ALL_TABLES (TABLE_BIT(TABLE_KIND_COUNT) - 1)
#define WHOLE_STACK_TABLES (TABLE_BIT(TABLE_STACKS) | TABLE_BIT(TABLE_SPINNERS))
#define TABLES_OF_TASKS (TABLE_BIT(TABLE_TASKS) | TABLE_BIT(TABLE_TASK_VITALS))

static inline bool table_has_rows(enum table_kind kind)
{
	return kind < TABLE_STEAL;
}

/* Returns the shortest time that such a table tells apart, in a piece of that length. */
int64_t table_resolution(enum table_kind kind, int64_t piece_length);

/* The same for its counters. They do not compress, so they are summed over more time. */
int64_t counters_resolution(enum table_kind kind, int64_t piece_length);

/* Returns the set of vitals in a table, with a bit for each enum vital. */
uint64_t table_vitals(enum table_kind kind);

/* Its rows are like a profile's, but their tasks are indexes into `tasks`. They have no site. */
struct piece_table {
	int64_t slice_ns; /* the rows' slices count from the piece's start */
	VEC(struct task) tasks;
	row_vec rows;
	u64_vec counter_values;
	struct vitals vitals;
	struct tracks tracks;
};

void piece_table_free(struct piece_table *table);

/* The sums of those minutes of a piece that have the same host, event and other settings. */
struct recording {
	struct metadata metadata;
	struct piece_table tables[TABLE_KIND_COUNT];
};

struct piece {
	struct time_span span;
	unsigned tables; /* the set of those that it has. One that would be huge is left out */
	VEC(struct recording) recordings;
};

void piece_free(struct piece *piece);
