/* A block that several steps of a read share. The first to need its dictionaries loads them. */
#pragma once

#include <pthread.h>

#include "base/io.h"
#include "store/blocks/piece_codec.h"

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
