#include "store/clickhouse/pools.h"

#include "base/clock.h"
#include "base/dict.h"

/* With more to subtract, the wanted members are about as quick to read. */
#define MEMBERS_FOR_ONE_SUBTRACTED 4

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

bool pools_can_filter(struct clickhouse *client, const char *months, const u64_vec *origins)
{
	clickhouse_attach(client, "wanted", origins);
	return !clickhouse_number(client,
				  "SELECT count() FROM (SELECT avg(id IN wanted) AS share FROM "
				  "origins WHERE %s GROUP BY " ORIGIN_FAMILY
				  " HAVING share > 0 AND share < 1)",
				  months);
}

struct candidate {
	const struct upload *upload;
	bool is_wanted, is_pooled;
};

struct candidates {
	struct dict ids;
	VEC(struct candidate) all;
};

static void add_candidates(struct candidates *candidates, const upload_vec *uploads, bool is_wanted)
{
	vec_each(upload, uploads)
		*vec_grow_to(&candidates->all,
			     dict_add(&candidates->ids, &upload->key.id, sizeof(upload->key.id))) =
			(struct candidate){ upload, is_wanted };
}

/* Returns false if a member is unknown or in another pool, or if too many are not wanted. */
static bool find_members(const struct pool *pool, const struct candidates *candidates,
			 u32_vec *members)
{
	size_t unwanted = 0;

	members->len = 0;
	for (struct cursor rest = pool->members; rest.left;) {
		uint64_t id = cursor_uint(&rest, sizeof(id));
		uint32_t member = dict_find(&candidates->ids, &id, sizeof(id));

		if (member >= candidates->all.len || candidates->all.at[member].is_pooled)
			return false;
		unwanted += !candidates->all.at[member].is_wanted;
		vec_push(members, member);
	}
	return unwanted <= members->len / MEMBERS_FOR_ONE_SUBTRACTED;
}

struct pooled_uploads pools_stand_in(const struct pool_list *list, const upload_vec *wanted,
				     const upload_vec *others)
{
	struct candidates candidates = {};
	struct pooled_uploads pooled = {};
	autovec u32_vec members = {};

	add_candidates(&candidates, wanted, true);
	add_candidates(&candidates, others, false);
	vec_each(pool, &list->pools) {
		struct upload stand_in = { pool->key };

		if (!find_members(pool, &candidates, &members))
			continue;
		vec_each(number, &members) {
			struct candidate *member = vec_grow_to(&candidates.all, *number);

			member->is_pooled = true;
			stand_in.samples += member->upload->samples;
			if (!member->is_wanted)
				vec_push(&pooled.surplus, *member->upload);
		}
		vec_push(&pooled.pools, stand_in);
	}
	vec_each(candidate, &candidates.all)
		if (candidate->is_wanted && !candidate->is_pooled)
			vec_push(&pooled.rest, *candidate->upload);
	dict_free(&candidates.ids);
	vec_free(&candidates.all);
	return pooled;
}

void pooled_uploads_free(struct pooled_uploads *pooled)
{
	vec_free(&pooled->pools);
	vec_free(&pooled->rest);
	vec_free(&pooled->surplus);
}
