/*
 * Plans how to read a list of files quickly. Each step of a plan loads either one file, or a piece
 * of a block in place of many. Steps do not depend on each other, so they can run on several cores.
 */
#pragma once

#include "source/files/block_query.h"
#include "source/files/shared_block.h"

struct read_step {
	VEC(const struct archive_file *) files; /* a piece has those that are not thinned */
	/* The rest is zero for a single file. */
	struct shared_block *block;
	struct time_span span;
	struct buf ids; /* of the piece's files, each of METADATA_ID_LENGTH bytes */
	/* The piece does not fit the query, but is the best that is left of its time. */
	bool is_last_resort;
	unsigned level;
	uint32_t thinned_hours;
};

typedef VEC(struct read_step) read_plan;

/*
 * Covers the files, which must be sorted, with the longest pieces that serve the query and still
 * match their files. The steps are in order of time, and point into `files`. The outcome is told of
 * damaged blocks, and of thinned time that nothing serves.
 */
read_plan plan_reads(const catalog *files, const struct block_query *query,
		     struct source_outcome *outcome);

/* Plans the time of a piece that could not be used again, with other blocks and with its files. */
read_plan plan_without(const struct read_step *failed, const struct block_query *query,
		       struct source_outcome *outcome);

/* Lets go of the step's block, which is freed after its last step. */
void read_step_free(struct read_step *step);
void read_plan_free(read_plan *steps);
