/* The stacks, names and origins of a load. Each is sent only if the server lacks it. */
#pragma once

#include "base/dict.h"
#include "store/clickhouse/client.h"

/* With its table, all else zeroes is empty. */
struct entries {
	enum fleet_table_number table;
	uint32_t month;
	struct dict pending; /* IDs of names, or texts that each end in a NUL */
	struct dict known;   /* IDs that the server has in that month */
};

/* Returns its ID. */
uint64_t entries_add(struct entries *entries, const void *bytes, size_t size);

/* Pending entries must have been sent, if it is another month than before. */
void entries_set_month(struct entries *entries, uint32_t month);
void entries_send(struct entries *entries, struct clickhouse *client);
void entries_free(struct entries *entries);
