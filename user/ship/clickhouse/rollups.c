#include "ship/clickhouse/rollups.h"

#include "base/clock.h"
#include "base/dict.h"
#include "ship/clickhouse/summing.h"
#include "store/clickhouse/completeness.h"

/* One statement makes many recorders' rollups. These bound the server's memory for it. */
#define ROWS_IN_A_STATEMENT 2000000
#define ROWS_IN_A_ROLLUP 200000
#define RECORDERS_IN_A_STATEMENT 2000

/* The rollups that one statement makes, and each one's metadata. */
struct batch {
	struct dict recorders;
	upload_vec rollups;
	VEC(struct metadata) sums;
};

static void free_batch(struct batch *batch)
{
	vec_each(sum, &batch->sums)
		metadata_free(sum);
	vec_free(&batch->sums);
	vec_free(&batch->rollups);
	dict_free(&batch->recorders);
}

static void add_source(struct clickhouse *client, struct batch *batch, struct upload_key key,
		       const struct upload *source)
{
	uint32_t number = dict_add(&batch->recorders, &source->key.recorder, sizeof(uint64_t));
	struct upload *rollup = vec_grow_to(&batch->rollups, number);
	CLEANUP(metadata_free) struct metadata metadata;

	key.recorder = source->key.recorder;
	key.copy ^= key.recorder;
	key.id = rollup->key.id + source->key.id;
	rollup->key = key;
	rollup->files += source->files;
	rollup->samples += source->samples;
	upload_read_metadata(client, source, &metadata);
	metadata_merge(vec_grow_to(&batch->sums, number), &metadata);
}

static void count_vitals(struct clickhouse *client, struct batch *batch)
{
	autovec u64_vec copies = {};
	autofree char *condition = uploads_row_condition(&batch->rollups, ALL_TIME, &copies);

	clickhouse_attach(client, "copies", &copies);

	autoanswer struct answer answer = clickhouse_select(
		client, "SELECT recorder, count() FROM vitals WHERE %s GROUP BY recorder",
		condition);

	while (answer.rest.left) {
		uint32_t number = dict_find(
			&batch->recorders, &(uint64_t){ answer_number(&answer) }, sizeof(uint64_t));
		uint64_t points = answer_number(&answer);

		if (number < batch->rollups.len)
			batch->rollups.at[number].points = points;
	}
}

/* Lists the rollups only if they have every sample, whichever replica was read. */
static void make_rollups(struct clickhouse *client, int level, int64_t start,
			 const u64_vec *recorders, struct block *listing)
{
	const struct upload_key key = { start, upload_lengths[level], .copy = upload_new_copy() };
	const struct upload_search search = { { start, start + key.length },
					      upload_lengths[level - 1],
					      "recorder IN recorders",
					      recorders };
	CLEANUP(upload_list_free) struct upload_list list = uploads_cover(client, &search);
	CLEANUP(free_batch) struct batch batch = {};

	vec_each(source, &list.uploads)
		add_source(client, &batch, key, source);
	if (!list.uploads.len)
		return;
	sum_by_recorder(client, &key, &list.uploads);
	await_samples(client, &batch.rollups);
	count_vitals(client, &batch);
	for (size_t i = 0; i < batch.rollups.len && !client->problem; i++)
		upload_add_row(&batch.rollups.at[i], &batch.sums.at[i], listing);
}

/*
 * Selects the start, the recorder and the samples of each rollup to make. If only one period of the
 * level below has data, that is just as quick to read.
 */
static struct answer select_wanted(struct clickhouse *client, const char *condition, int level,
				   struct time_span span)
{
	autofree char *time = uploads_time_condition(span);
	int64_t seconds = upload_lengths[level] / SECOND;

	return clickhouse_select(
		client,
		"SELECT period, recorder, total FROM (SELECT toUInt64(intDiv(toUInt32(start), %ld) "
		"* %ld) AS period, recorder, sum(id) AS whole, sum(hits) AS total FROM (SELECT "
		"DISTINCT recorder, start, id, hits FROM parts WHERE seconds = 60 AND %s AND %s) "
		"GROUP BY period, recorder HAVING uniqExact(intDiv(toUInt32(start), %ld)) > 1) "
		"WHERE whole GLOBAL NOT IN (SELECT id FROM parts WHERE seconds = %ld AND %s AND "
		"%s) ORDER BY period",
		seconds, seconds, time, condition, upload_lengths[level - 1] / SECOND, seconds,
		time, condition);
}

bool rollups_update(struct clickhouse *client, const char *condition, int level,
		    struct time_span span)
{
	autoanswer struct answer answer = select_wanted(client, condition, level, span);
	autovec u64_vec recorders = {};
	struct block listing;
	bool are_all_made = true;

	block_init(&listing, TABLE_PARTS);
	for (uint64_t rows = 0; answer.rest.left;) {
		uint64_t start = answer_number(&answer);

		vec_push(&recorders, answer_number(&answer));

		uint64_t samples = answer_number(&answer);
		struct cursor next = answer.rest;

		rows += MIN(samples, ROWS_IN_A_ROLLUP);
		if (next.left && cursor_uint(&next, sizeof(start)) == start &&
		    rows < ROWS_IN_A_STATEMENT && recorders.len < RECORDERS_IN_A_STATEMENT)
			continue;
		make_rollups(client, level, (uint32_t)start * SECOND, &recorders, &listing);
		are_all_made &= !forgive_shortfall(client);
		if (listing.row_count >= RECORDERS_IN_A_STATEMENT)
			clickhouse_insert(client, &listing);
		rows = recorders.len = 0;
	}
	clickhouse_insert(client, &listing);
	return are_all_made && !client->problem;
}
