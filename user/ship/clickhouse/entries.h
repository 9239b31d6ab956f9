/*
 * The entries that a load needs in one of the dictionary tables: `stacks`, `names` or `origins`. An
 * entry's ID is a hash of its content, and it is sent only if the server lacks that ID.
 */
#pragma once

#include "base/dict.h"
#include "store/clickhouse/client.h"

/* To start, set the first two and zero the rest. */
struct entries {
	enum fleet_table_number table;
	uint32_t max_known; /* past this, `known` is forgotten, which only costs some queries */
	uint32_t month;
	struct dict pending; /* IDs of names, or texts that each end in a NUL */
	struct dict known;   /* IDs that the server has in that month */
};

/*
 * Queues an entry, unless the server is known to have it, and returns its ID. A stack is the IDs of
 * its names. Any other entry is the text of each column, with a NUL after each.
 */
uint64_t entries_add(struct entries *entries, const void *bytes, size_t size);

/* Sets the month that new entries belong to. Send the pending ones before the month changes. */
void entries_set_month(struct entries *entries, uint32_t month);

/* Asks the server which of the pending entries it lacks, and inserts those. */
void entries_send(struct entries *entries, struct clickhouse *client);
void entries_free(struct entries *entries);
