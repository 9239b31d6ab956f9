/*
 * Turns the IDs in ClickHouse's rows into a profile's stacks, tasks and sites. First name the IDs
 * with dictionary_want(), and then fetch them all at once with dictionary_load().
 */
#pragma once

#include "model/owners.h"
#include "store/clickhouse/client.h"

/* IDs, numbered in the order in which they were wanted. The first `loaded` have been fetched. */
struct wanted_ids {
	struct dict ids;
	uint32_t loaded;
};

/* To start a dictionary, set its first three fields and zero the rest. */
struct dictionary {
	struct clickhouse *client;
	struct profile *profile;
	const char *months; /* an SQL condition for the months to look in */
	struct wanted_ids stack_ids, name_ids, origin_ids;
	u32_vec stacks;
	VEC(struct stack_frame) names;
	VEC(struct task) origins;
};

void dictionary_free(struct dictionary *dictionary);

/* Returns the index that the ID's entry has in `stacks`, `names` or `origins` once it is loaded. */
static inline uint32_t dictionary_want(struct wanted_ids *wanted, uint64_t id)
{
	return dict_add(&wanted->ids, &id, sizeof(id));
}

/*
 * Fetches the entries that are wanted and not yet loaded. It sets the client's problem if one is
 * missing.
 */
void dictionary_load(struct dictionary *dictionary);

/*
 * Returns the columns of the table `origins` after its ID, as a list for SELECT. The caller frees
 * it.
 */
char *origin_columns(void);

/* Reads those columns from an answer. An origin is a task's cgroup, program and owner. */
struct task origin_read(struct answer *answer, struct profile *profile);
