#include "store/clickhouse/pools.h"

#include "base/clock.h"
#include "base/dict.h"

struct pool_list pools_list(struct clickhouse *client, struct time_span span, int64_t period)
{
	autofree char *time = uploads_time_condition(span);
	struct pool_list list = {};

	if (client->problem)
		return list;

	autoanswer struct answer answer = clickhouse_select(
		client,
		"SELECT toUInt64(start), toUInt64(seconds), copy, members FROM pools WHERE %s AND "
		"%ld %% seconds = 0 ORDER BY length(members) DESC, copy",
		time, period / SECOND);

	/* A database has the table only if it has a maintainer. */
	if (clickhouse_lacks_tables(client))
		clickhouse_forget_problem(client);
	while (answer.rest.left) {
		struct pool pool = { .key.start = (uint32_t)answer_number(&answer) * SECOND };

		pool.key.length = (uint32_t)answer_number(&answer) * SECOND;
		pool.key.copy = answer_number(&answer);
		pool.members = answer_run(&answer, sizeof(uint64_t));
		if (pool.key.start >= span.start && pool.key.length <= span.end - pool.key.start &&
		    pool.members.left)
			vec_push(&list.pools, pool);
	}
	SWAP(list.answer, answer.bytes);
	return list;
}

void pool_list_free(struct pool_list *list)
{
	vec_free(&list->pools);
	free(list->answer.at);
}

/* Returns false if a member is not among the uploads, or is in another pool that is used. */
static bool find_members(const struct pool *pool, const struct dict *ids, const bool *is_pooled,
			 u32_vec *members)
{
	members->len = 0;
	for (struct cursor rest = pool->members; rest.left;) {
		uint64_t id = cursor_uint(&rest, sizeof(id));
		uint32_t member = dict_find(ids, &id, sizeof(id));

		if (member == DICT_MISSING || is_pooled[member])
			return false;
		vec_push(members, member);
	}
	return true;
}

upload_vec pools_stand_in(const struct pool_list *list, const upload_vec *uploads,
			  upload_vec *stand_ins)
{
	autofree bool *is_pooled = must_calloc(uploads->len + 1, sizeof(bool));
	CLEANUP(dict_free) struct dict ids = {};
	autovec u32_vec members = {};
	upload_vec rest = {};

	vec_each(upload, uploads)
		dict_add(&ids, &upload->key.id, sizeof(upload->key.id));
	vec_each(pool, &list->pools) {
		struct upload stand_in = { pool->key };

		if (!find_members(pool, &ids, is_pooled, &members))
			continue;
		vec_each(member, &members) {
			is_pooled[*member] = true;
			stand_in.samples += uploads->at[*member].samples;
		}
		vec_push(stand_ins, stand_in);
	}
	vec_each(upload, uploads)
		if (!is_pooled[upload - uploads->at])
			vec_push(&rest, *upload);
	return rest;
}
