/* Cuts a list of files into pieces that load apart from each other: files, and rollups of them. */
#pragma once

#include "store/archive/rollup_cache.h"

struct read_step {
	const struct archive_file *files;
	size_t file_count;
	struct time_span block; /* that the rollup covers; of no length for a single file */
	struct rollup_name name;
};

typedef VEC(struct read_step) read_plan;

struct plan_rules {
	struct time_span span; /* that a rollup's block must lie in */
	enum rollup_kind kind;
	int64_t resolution; /* the period of struct aggregation; 0 for no rollups */
	int64_t longest_block;
};

read_plan plan_reads(const struct archive_file *files, size_t count, struct plan_rules rules);

/* Loads the rollup, or makes and saves it. False if one of its files has a problem. */
bool step_load_rollup(const struct read_step *step, enum rollup_kind kind, chunk_vec *chunks);

/* Makes and saves both kinds, on all cores. `count_files` is told of the files that it has read. */
bool step_make_large_rollups(const struct read_step *step,
			     void (*count_files)(void *context, size_t count), void *context);
