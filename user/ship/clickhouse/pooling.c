#include "ship/clickhouse/pooling.h"

#include "base/clock.h"
#include "base/dict.h"
#include "ship/clickhouse/summing.h"
#include "store/clickhouse/completeness.h"
#include "store/clickhouse/pools.h"

/* Fewer would save too little. With more, one late minute would make too much out of date. */
#define FEWEST_MEMBERS 4
#define MOST_MEMBERS 2000

static void make_pool(struct clickhouse *client, upload_vec members, struct block *listing)
{
	struct upload pool = { members.at->key };
	autovec u64_vec ids = {};

	/* The recorder's number chooses the shard. */
	pool.key.recorder = pool.key.copy = upload_new_copy();
	vec_each(member, &members) {
		vec_push(&ids, member->key.id);
		pool.samples += member->samples;
	}
	sum_together(client, &pool.key, &members);
	await_samples(client, &(upload_vec){ &pool, 1 });
	if (client->problem)
		return;
	upload_key_add(&pool.key, listing);
	block_add_array(listing, ids.at, ids.len);
}

/* Only uploads that were recorded with the same settings can be added up. */
static void pool_by_settings(struct clickhouse *client, const upload_vec *uploads, int64_t length,
			     struct block *listing)
{
	CLEANUP(dict_free) struct dict settings = {};
	autovec VEC(upload_vec) groups = {};

	vec_each(upload, uploads) {
		CLEANUP(metadata_free) struct metadata metadata;

		upload_read_metadata(client, upload, &metadata);
		if (client->problem || upload->key.length != length)
			continue;

		uint64_t number = recorder_number(&metadata, false);
		upload_vec *group =
			vec_grow_to(&groups, dict_add(&settings, &number, sizeof(number)));

		vec_push(group, *upload);
	}
	vec_each(group, &groups) {
		for (size_t first = 0; first + FEWEST_MEMBERS <= group->len; first += MOST_MEMBERS)
			make_pool(client,
				  (upload_vec){ group->at + first,
						MIN(group->len - first, MOST_MEMBERS) },
				  listing);
		vec_free(group);
	}
}

static void pool_period(struct clickhouse *client, const char *condition, struct time_span period,
			struct block *listing)
{
	int64_t length = span_length(period);
	CLEANUP(upload_list_free)
	struct upload_list list =
		uploads_cover(client, &(struct upload_search){ period, length, condition });
	CLEANUP(pool_list_free) struct pool_list pools = pools_list(client, period, length);
	CLEANUP(pooled_uploads_free)
	struct pooled_uploads pooled = pools_stand_in(&pools, &list.uploads, &(upload_vec){});

	pool_by_settings(client, &pooled.rest, length, listing);
}

bool pooling_update(struct clickhouse *client, const char *condition, int level,
		    struct time_span span)
{
	autofree char *time = uploads_time_condition(span);
	int64_t length = upload_lengths[level];
	struct block listing;
	bool are_all_made = true;
	autoanswer struct answer answer = clickhouse_select(
		client,
		"SELECT toUInt64(start) FROM parts WHERE seconds = %ld AND %s AND %s GROUP BY "
		"start "
		"HAVING count() >= %d AND countIf(id GLOBAL NOT IN (SELECT arrayJoin(members) FROM "
		"pools WHERE seconds = %ld AND %s)) > 0",
		length / SECOND, time, condition, FEWEST_MEMBERS, length / SECOND, time);

	block_init(&listing, TABLE_POOLS);
	while (answer.rest.left) {
		int64_t start = (uint32_t)answer_number(&answer) * SECOND;

		pool_period(client, condition, (struct time_span){ start, start + length },
			    &listing);
		are_all_made &= !forgive_shortfall(client);
	}
	clickhouse_insert(client, &listing);
	return are_all_made && !client->problem;
}
