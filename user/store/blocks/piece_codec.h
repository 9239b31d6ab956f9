/* Stores pieces as the parts of a block, and loads them again. */
#pragma once

#include "store/blocks/block.h"
#include "store/blocks/dictionary.h"
#include "store/blocks/piece.h"
#include "store/format/vitals_columns.h"

/* A timeline should not have to load all stacks, so a block has two dictionaries. */
enum dictionary_kind {
	SMALL_DICTIONARY, /* the series and the coarse stacks */
	LARGE_DICTIONARY, /* the whole stacks */
	DICTIONARY_COUNT,
};

static inline enum dictionary_kind dictionary_of_stacks(enum table_kind kind)
{
	return TABLE_BIT(kind) & WHOLE_STACK_TABLES ? LARGE_DICTIONARY : SMALL_DICTIONARY;
}

/* Adds the piece's parts. Its numbers are those of the profile that the dictionaries take from. */
void piece_write(const struct piece *piece, struct dictionary_writer dictionaries[DICTIONARY_COUNT],
		 struct block_writer *writer);
void dictionaries_write(const struct dictionary_writer dictionaries[DICTIONARY_COUNT],
			struct block_writer *writer);

/* Returns whether the block has a piece for that time with all of these tables. */
bool block_has_piece(const struct block *block, struct time_span span, unsigned tables);

/*
 * Loads the dictionaries that these tables refer to, into zeroed structs. This and piece_read()
 * return what block_read_part() does, and their results must be freed either way.
 */
int dictionaries_read(const struct block *block, unsigned tables,
		      struct block_dictionary dictionaries[DICTIONARY_COUNT]);

struct piece_request {
	struct time_span span;
	unsigned tables;
	bool with_counters; /* otherwise they read as 0 */
	/* If they are set, only the rows of these whole stacks and of these series are loaded. */
	const bool *wanted_stacks, *wanted_series;
	bool without_time; /* rows of whole stacks are added up over the piece */
	const struct subject_filter *wanted_vitals;
	/* If it is set, only the recordings that it wants get their rows. */
	bool (*wants)(const void *context, const struct metadata *metadata);
	const void *context;
};

/* The piece's numbers are those of the dictionaries. */
int piece_read(const struct block *block,
	       const struct block_dictionary dictionaries[DICTIONARY_COUNT],
	       const struct piece_request *request, struct piece *piece);

/* Adds one more table to a piece that has been read. */
int piece_read_table(const struct block *block,
		     const struct block_dictionary dictionaries[DICTIONARY_COUNT],
		     const struct piece_request *request, enum table_kind kind,
		     struct piece *piece);

/* Changes the numbers in one of a loaded piece's tables to those of the taker. */
void table_translate(struct piece_table *table, enum table_kind kind,
		     struct block_dictionary dictionaries[DICTIONARY_COUNT],
		     struct stack_taker *to);
