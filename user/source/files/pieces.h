/* Cuts a list of files into pieces that load apart from each other: files, and rollups of them. */
#pragma once

#include "store/archive/rollup_cache.h"

struct piece {
	const struct archive_file *files;
	size_t file_count;
	struct time_span block; /* that the rollup covers; of no length for a single file */
	struct rollup_name name;
};

typedef VEC(struct piece) piece_vec;

struct piece_rules {
	struct time_span span; /* that a rollup's block must lie in */
	enum rollup_kind kind;
	int64_t resolution; /* the period of struct grain; 0 for no rollups */
	int64_t longest_block;
};

piece_vec pieces_plan(const struct archive_file *files, size_t count, struct piece_rules rules);

/* Loads the rollup, or makes and saves it. False if one of its files has a problem. */
bool piece_load_rollup(const struct piece *piece, enum rollup_kind kind, part_vec *parts);

/* Makes and saves both kinds, on all cores. `count_files` is told of the files that it has read. */
bool piece_make_large_rollups(const struct piece *piece,
			      void (*count_files)(void *context, size_t count), void *context);
