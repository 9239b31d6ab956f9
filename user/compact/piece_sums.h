/* Adds up a piece, from minutes or from shorter pieces. */
#pragma once

#include "compact/table_sums.h"

struct recording_sums {
	struct metadata metadata;
	struct table_sums tables[TABLE_KIND_COUNT];
};

/* To start one, set its span and ALL_TABLES, and zero the rest. */
struct piece_sums {
	struct time_span span;
	unsigned tables; /* those that it still has */
	struct dict settings;
	VEC(struct recording_sums) recordings;
};

/* Adds the metadata, and returns the sums that its rows and vitals belong in. */
struct recording_sums *piece_sums_enter(struct piece_sums *sums, const struct metadata *metadata);

/* Gives up the tables that have grown too large. */
void piece_sums_trim(struct piece_sums *sums);

void piece_sums_add_piece(struct piece_sums *sums, const struct piece *piece);

/* Returns the piece, which the caller frees, and frees the rest. */
struct piece piece_sums_finish(struct piece_sums *sums);
