#include "ship/clickhouse/rollups.h"

#include "base/clock.h"
#include "base/dict.h"

#define MINUTES_A_DAY 1440
#define STACK_KEYS "outlined, comm, outline, work, leaf, stack, origin, marked"

/* What the server has of one recorder's day. */
struct day {
	struct dict ids;	      /* the length and ID of each upload */
	uint64_t sums[MINUTES_A_DAY]; /* for each minute, the sum of its IDs */
};

static void survey(struct clickhouse *client, const char *condition, int64_t start, struct day *day)
{
	autofree char *time = uploads_time_condition((struct time_span){ start, start + DAY });
	autoanswer struct answer answer = clickhouse_select(
		client,
		"SELECT DISTINCT toUInt64(start), toUInt64(seconds), id FROM parts WHERE %s AND %s",
		condition, time);

	while (answer.rest.left) {
		uint64_t minute = answer_number(&answer) / 60 % MINUTES_A_DAY;
		uint64_t key[] = { answer_number(&answer), 0 };

		key[1] = answer_number(&answer);
		dict_add(&day->ids, key, sizeof(key));
		day->sums[minute] += key[0] == MINUTE / SECOND ? key[1] : 0;
	}
}

/*
 * Returns whether a rollup is missing and worth making. If only one block of the level below has
 * data, that block is just as quick to read.
 */
static bool is_wanted(const struct day *day, int level, int64_t offset)
{
	uint64_t key[] = { upload_lengths[level] / SECOND, 0 };
	int64_t last_block = -1, blocks = 0;

	for (int64_t at = offset; at < offset + upload_lengths[level]; at += MINUTE) {
		if (!day->sums[at / MINUTE])
			continue;
		key[1] += day->sums[at / MINUTE];
		blocks += at / upload_lengths[level - 1] != last_block;
		last_block = at / upload_lengths[level - 1];
	}
	return blocks > 1 && dict_find(&day->ids, key, sizeof(key)) == DICT_MISSING;
}

static void sum_rows(struct clickhouse *client, const struct upload_key *key,
		     const upload_vec *uploads)
{
	autovec u64_vec copies = {}, same_copies = {};
	autofree char *stacks = uploads_row_condition(uploads, (struct time_span){}, &copies);
	autofree char *coarse = uploads_row_condition(uploads, ALL_TIME, &same_copies);
	autofree char *head =
		must_asprintf("toDateTime(%ld), toUInt32(%ld), toUInt64(%lu), toUInt64(%lu)",
			      key->start / SECOND, key->length / SECOND, key->recorder, key->copy);

	clickhouse_attach(client, "copies", &copies);
	clickhouse_insert_select(
		client,
		"INSERT INTO samples (start, seconds, recorder, copy, time, " STACK_KEYS
		", pid, mixed, hits, weight, counters) SELECT %s, toUInt64(%ld), " STACK_KEYS
		", toUInt32(pid * marked), mixed, sum(hits), sum(weight), sumForEach(counters) "
		"FROM samples WHERE %s OR %s GROUP BY " STACK_KEYS ", pid * marked, mixed",
		head, key->start, stacks, coarse);
	clickhouse_attach(client, "copies", &copies);
	clickhouse_insert_select(client,
				 "INSERT INTO vitals (start, seconds, recorder, copy, outlined, "
				 "name, subject, kind, "
				 "since, until, value) SELECT %s, outlined, name, subject, kind, "
				 "toUInt32(min((toInt64(start) - %ld) * 1000 + since)), "
				 "toUInt32(max((toInt64(start) - %ld) * 1000 + until)), sum(value) "
				 "FROM vitals WHERE %s GROUP BY outlined, name, subject, kind",
				 head, key->start / SECOND, key->start / SECOND, coarse);
}

static void make_rollup(struct clickhouse *client, const char *condition, int level,
			struct upload rollup, struct block *listing)
{
	struct upload_key *key = &rollup.key;
	const struct upload_search search = { { key->start, key->start + key->length },
					      upload_lengths[level - 1],
					      condition };
	CLEANUP(upload_list_free) struct upload_list list = uploads_cover(client, &search);
	CLEANUP(metadata_free) struct metadata sum = {};

	vec_each(upload, &list.uploads) {
		CLEANUP(metadata_free) struct metadata metadata;

		upload_read_metadata(client, upload, &metadata);
		metadata_merge(&sum, &metadata);
		key->id += upload->key.id;
		rollup.files += upload->files;
	}
	if (!list.uploads.len)
		return;
	sum_rows(client, key, &list.uploads);
	upload_add_row(&rollup, &sum, listing);
}

void rollups_update(struct clickhouse *client, uint64_t recorder, int64_t start, int64_t until)
{
	autofree char *condition = must_asprintf("recorder = %lu", recorder);
	struct day day = {};
	struct block listing;

	survey(client, condition, start, &day);
	block_init(&listing, TABLE_PARTS);
	for (int level = 1; level < UPLOAD_LEVELS; level++) {
		int64_t length = upload_lengths[level];

		for (int64_t offset = 0; offset < DAY && start + offset + length <= until;
		     offset += length)
			if (is_wanted(&day, level, offset))
				make_rollup(client, condition, level,
					    (struct upload){ { start + offset, length, recorder,
							       upload_new_copy() } },
					    &listing);
		clickhouse_insert(client, &listing);
	}
	dict_free(&day.ids);
}
