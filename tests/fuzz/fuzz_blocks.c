/* A block's dictionary, rows, vitals and tracks, past the checksums that guard them in a file. */
#include "base/clock.h"
#include "fuzz.h"
#include "store/blocks/coding.h"
#include "store/blocks/piece_codec.h"
#include "store/blocks/rows_codec.h"
#include "store/blocks/tracks_codec.h"
#include "store/format/vitals_columns.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct cursor from = cursor_over(bytes, size), columns[COLUMN_COUNT] = {};
	struct block_dictionary dictionaries[DICTIONARY_COUNT] = {};
	CLEANUP(piece_table_free) struct piece_table table = {};
	CLEANUP(profile_free) struct profile profile;
	struct stack_taker taker = { &profile };
	const struct metadata metadata = { .counters.len = 1 };

	profile_init(&profile);
	if (dictionary_decode(take_run(&from), dictionaries) &&
	    rows_decode(
		    &from, &from, &metadata,
		    &(struct rows_context){ &dictionaries->names, dictionaries->leaves.len, HOUR },
		    &table)) {
		table_translate(&table, TABLE_COARSE, dictionaries, &taker);
		vec_each(row, &table.rows)
			if (!profile_stack(&profile, row->stack).depth ||
			    row->task >= table.tasks.len)
				abort();
	}
	take_columns(&from, columns, VITALS_COLUMN_COUNT);
	vitals_decode((struct time_span){ 0, HOUR }, columns, NULL, &table.vitals);
	if (tracks_decode(&from, 3600, &table.tracks))
		tracks_copy(&profile.tracks, &table.tracks, 0);
	block_dictionary_free(dictionaries);
	idmap_free(&taker.known);
	return 0;
}
