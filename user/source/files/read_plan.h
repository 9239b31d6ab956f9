/*
 * Plans how to read a list of files quickly. Each step of a plan loads either one file, or a piece
 * of a block in place of many. Steps do not depend on each other, so they can run on several cores.
 */
#pragma once

#include "source/files/block_reader.h"

struct read_step {
	VEC(const struct archive_file *) files;
	/* The rest is zero for a single file. */
	struct shared_block *block;
	struct time_span span;
	struct buf ids; /* of the files, each of METADATA_ID_LENGTH bytes */
};

typedef VEC(struct read_step) read_plan;

/*
 * Covers the files, which must be sorted, with the longest pieces that serve the query and still
 * match their files. The steps are in order of time, and point into `files`. It adds a sentence to
 * `problems` for each damaged block.
 */
read_plan plan_reads(const catalog *files, const struct block_query *query, name_vec *problems);

/* Lets go of the step's block, which is freed after its last step. */
void read_step_free(struct read_step *step);
