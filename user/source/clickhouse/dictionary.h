/* Turns the IDs in ClickHouse's rows into a profile's stacks, tasks and sites. */
#pragma once

#include "model/owners.h"
#include "store/clickhouse/client.h"

/* IDs, numbered as they come. The first `loaded` have been fetched. */
struct wanted_ids {
	struct dict ids;
	uint32_t loaded;
};

/* With its first three fields, all else zeroes is a new one. */
struct dictionary {
	struct clickhouse *client;
	struct profile *profile;
	const char *months; /* an SQL condition */
	struct wanted_ids stack_ids, name_ids, origin_ids;
	u32_vec stacks;
	VEC(struct stack_frame) names;
	VEC(struct task) origins;
};

void dictionary_free(struct dictionary *dictionary);

/* The number under which the vectors above will have it, after the next dictionary_load(). */
static inline uint32_t dictionary_want(struct wanted_ids *wanted, uint64_t id)
{
	return dict_add(&wanted->ids, &id, sizeof(id));
}

/* The client fails if one is not there. */
void dictionary_load(struct dictionary *dictionary);

/* The columns of `origins` after its ID, with commas between them. */
char *origin_columns(void);
struct task origin_read(struct answer *answer, struct profile *profile);
