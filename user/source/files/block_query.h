/* Chooses the tables of blocks that answer a query, and says which pieces fit it. */
#pragma once

#include <pthread.h>

#include "source/core/source.h"
#include "store/blocks/piece_codec.h"

struct block_query {
	const struct selection *selection;
	const struct source_reader *reader;
	int64_t period;	    /* that a piece must resolve, or 0 if none can answer exactly */
	unsigned tables;    /* if `period` is 0, those that come nearest */
	bool lacks_detail;  /* they have no sites or no PIDs, though the query groups by those */
	bool needs_no_sums; /* it is about files that are never summed */

	struct stack_taker taker;
	/* Whether each frame matches the selection's pattern, by its hash. All threads share it. */
	struct idmap frame_matches;
	pthread_mutex_t lock;
};

void block_query_init(struct block_query *query, const struct selection *selection,
		      const struct source_reader *reader);
void block_query_free(struct block_query *query);

/* Returns whether a piece of that time lies in the selection, and resolves the query's period. */
bool block_query_fits(const struct block_query *query, struct time_span span);

/* Returns the least time that the query's tables all tell apart, in a piece of that length. */
int64_t block_query_grain(const struct block_query *query, int64_t piece_length);
