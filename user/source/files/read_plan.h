/*
 * Plans how to read a list of files quickly. Each step of a plan loads either one file, or one
 * rollup in place of all files in an aligned block of time. Steps do not depend on each other, so
 * they can run on several cores.
 */
#pragma once

#include "store/archive/rollup_cache.h"

struct read_step {
	const struct archive_file *files;
	size_t file_count;
	struct time_span block; /* the time that the rollup covers; empty for a single file */
	struct rollup_name name;
};

typedef VEC(struct read_step) read_plan;

struct plan_rules {
	struct time_span span; /* a rollup's block must lie within this time */
	enum rollup_kind kind;
	int64_t resolution; /* the query's period, or 0 to use no rollups */
	int64_t longest_block;
};

/*
 * Covers the files, which must be sorted, with the longest rollups that the rules allow. These need
 * not exist yet. The caller frees the plan, which points into `files`.
 */
read_plan plan_reads(const struct archive_file *files, size_t count, struct plan_rules rules);

/* Loads the step's rollup, or else makes and saves it. Returns false if a file cannot be read. */
bool step_load_rollup(const struct read_step *step, enum rollup_kind kind, chunk_vec *chunks);

/*
 * Makes and saves both kinds of rollup for the step, on all cores. It reports its progress to
 * `count_files`. Returns whether the rollups could be saved.
 */
bool step_make_large_rollups(const struct read_step *step,
			     void (*count_files)(void *context, size_t count), void *context);
