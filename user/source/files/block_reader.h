/* Answers a query from blocks: chooses and loads their tables, and makes those look like files. */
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

/* A block that several steps read. The first to need its dictionaries loads them. */
struct shared_block {
	struct block block;
	unsigned holders;
	bool is_reported;

	pthread_mutex_t lock;
	bool is_loaded;
	int error;
	struct block_dictionary dictionaries[DICTIONARY_COUNT];
	bool *wanted_stacks, *wanted_series;
};

/* Returns what block_open() does. Release the block either way. */
int shared_block_open(const char *day, struct time_span span, struct shared_block **opened);
struct shared_block *shared_block_hold(struct shared_block *shared);
void shared_block_release(struct shared_block *shared);

/* Adds a sentence which says that the block is damaged, unless that has been said. */
void shared_block_report(struct shared_block *shared, name_vec *problems);

/* May run on any thread. Returns what piece_read() does. */
int block_query_load(struct block_query *query, struct shared_block *shared, struct time_span span,
		     struct piece *piece);

/* Moves one loaded recording's rows and vitals to the reader's profile, and sets its slice to
 * theirs. */
void block_query_take(struct block_query *query, struct shared_block *shared,
		      struct recording *recording);
