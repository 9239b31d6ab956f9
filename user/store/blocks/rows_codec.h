/* Converts between a table's rows and their columns. The counters' columns are kept apart. */
#pragma once

#include "store/blocks/dictionary.h"
#include "store/blocks/piece.h"

void rows_encode(const struct piece_table *table, const struct metadata *metadata,
		 struct dictionary_writer *series, struct dictionary_writer *stacks,
		 struct buf *out, struct buf *counters_out);

struct rows_context {
	const struct profile *series;
	size_t stack_count;
	int64_t piece_length;
	const bool *wanted_stacks, *wanted_series; /* each may be NULL, for all */
	bool without_time, skips_rows;
};

/* `counters` may be NULL. Returns false if the input is damaged. */
bool rows_decode(struct cursor *from, struct cursor *counters, const struct metadata *metadata,
		 const struct rows_context *context, struct piece_table *table);
