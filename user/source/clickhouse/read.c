/*
 * Lists the uploads that cover the selection, groups those that the reader does not tell apart, and
 * fetches the groups in batches.
 */
#include "source/clickhouse/read.h"

#include "source/clickhouse/batch.h"
#include "store/clickhouse/completeness.h"
#include "store/clickhouse/pools.h"

/* The limit on a batch's rows, which bounds the memory, and estimates of an upload's rows. */
#define ROWS_IN_A_BATCH 500000
#define ROWS_IN_A_ROLLUP 50000
#define COARSE_ROWS_IN_AN_UPLOAD 100

struct recorder {
	bool is_selected, is_wanted;
	uint64_t settings;
	int64_t slice_ns;
	size_t counter_count;
	char *host;
};

struct fleet_reader {
	struct clickhouse *client;
	const struct selection *selection;
	const struct source_reader *taker;
	struct source_outcome *outcome;
	struct dict recorder_numbers, group_keys;
	VEC(struct recorder) recorders;
	VEC(struct group) groups;
	size_t file_count;
	struct dictionary dictionary;
	struct filters filters;
	struct pool_list pools;
	upload_vec unselected; /* listed, but of other hosts */
};

static struct recorder meet_recorder(struct fleet_reader *reader, const struct upload *upload)
{
	const struct source_reader *taker = reader->taker;
	CLEANUP(metadata_free) struct metadata metadata;

	upload_read_metadata(reader->client, upload, &metadata);
	if (reader->client->problem || !selection_has_file(reader->selection, &metadata))
		return (struct recorder){};
	return (struct recorder){ true,
				  taker->wants_file(taker->context, &metadata),
				  recorder_number(&metadata, false),
				  .slice_ns = metadata.slice_ns,
				  .counter_count = metadata.counters.len,
				  .host = must_strdup(metadata.host) };
}

static int64_t recorded_end(const struct upload *upload)
{
	struct cursor last = cursor_from(upload->spans, upload->spans.left - sizeof(int64_t));

	return (int64_t)cursor_uint(&last, sizeof(int64_t));
}

static void skip_upload(struct fleet_reader *reader, const struct upload *upload)
{
	CLEANUP(metadata_free) struct metadata metadata;

	upload_read_metadata(reader->client, upload, &metadata);
	reader->taker->on_skipped_file(reader->taker->context, &metadata);
}

static const char *column_of_groups(const struct aggregation *aggregation)
{
	return groups_by(aggregation, DIM_FILE)	  ? "copy"
	       : groups_by(aggregation, DIM_HOST) ? "recorder"
						  : NULL;
}

static void place_upload(struct fleet_reader *reader, const struct upload *upload)
{
	const struct aggregation *aggregation = &reader->taker->aggregation;
	uint32_t number = profile_intern(&reader->recorder_numbers, upload->key.recorder);

	if (number == reader->recorders.len)
		vec_push(&reader->recorders, meet_recorder(reader, upload));

	const struct recorder *recorder = vec_grow_to(&reader->recorders, number);
	uint64_t key = groups_by(aggregation, DIM_FILE)	  ? upload->key.copy
		       : groups_by(aggregation, DIM_HOST) ? upload->key.recorder
							  : recorder->settings;

	reader->outcome->files_read += upload->files;
	if (recorder->is_selected && !recorder->is_wanted && reader->taker->on_skipped_file)
		skip_upload(reader, upload);
	if (!recorder->is_selected)
		vec_push(&reader->unselected, *upload);
	if (!recorder->is_wanted)
		return;
	source_outcome_add_host(reader->outcome, recorder->host, recorded_end(upload));

	struct group *group =
		vec_grow_to(&reader->groups, profile_intern(&reader->group_keys, key));
	struct time_span span = { upload->key.start, upload->key.start + upload->key.length };

	*group = (struct group){ key, group->uploads, recorder->slice_ns, recorder->counter_count,
				 group->uploads.len ? span_around(group->span, span) : span };
	vec_push(&group->uploads, *upload);
	reader->file_count += upload->files;
}

static uint64_t rows_expected(const struct fleet_reader *reader, const struct group *group)
{
	const struct aggregation *aggregation = &reader->taker->aggregation;
	bool has_stacks =
		(reader->taker->sections & SECTION_ROWS) && aggregation->stacks < COARSE_STACKS;
	uint64_t rows = 0;

	vec_each(upload, &group->uploads)
		rows += groups_by(aggregation, DIM_FILE) ? upload->samples + upload->points
			: has_stacks			 ? MIN(upload->samples, ROWS_IN_A_ROLLUP)
							 : COARSE_ROWS_IN_AN_UPLOAD;
	return rows;
}

static void add_uploads(upload_vec *to, const upload_vec *more)
{
	vec_each(upload, more)
		vec_push(to, *upload);
}

/* With less than whole stacks, a sum could be given under a stack of a host that is subtracted. */
static void choose_holders(const struct fleet_reader *reader, struct batch *batch)
{
	CLEANUP(pooled_uploads_free)
	struct pooled_uploads pooled = pools_stand_in(
		&reader->pools, &batch->uploads,
		batch->aggregation->stacks == WHOLE_STACKS ? &reader->unselected : &(upload_vec){});

	add_uploads(&batch->holders, &pooled.pools);
	add_uploads(&batch->holders, &pooled.rest);
	add_uploads(&batch->holders, &pooled.surplus);
	vec_each(upload, &pooled.surplus)
		vec_push(&batch->subtracted, upload->key.copy);
}

static struct batch make_batch(struct fleet_reader *reader, size_t first)
{
	const struct aggregation *aggregation = &reader->taker->aggregation;
	struct batch batch = { reader->client, reader->selection, aggregation,
			       column_of_groups(aggregation), reader->groups.at + first };
	uint64_t rows = 0;

	if (source_can_use_rollups(reader->selection, aggregation) &&
	    aggregation->period % MINUTE == 0)
		batch.summed_minutes = reader->selection->span;
	do {
		const struct group *group = &batch.groups[batch.group_count++];

		profile_intern(&batch.keys, group->key);
		add_uploads(&batch.uploads, &group->uploads);
		rows += rows_expected(reader, group);
	} while (batch.column && rows < ROWS_IN_A_BATCH &&
		 first + batch.group_count < reader->groups.len);
	choose_holders(reader, &batch);
	return batch;
}

static void hand_over(struct fleet_reader *reader, const struct batch *batch, struct group *group,
		      const struct sums *sums)
{
	const struct source_reader *taker = reader->taker;
	CLEANUP(metadata_free) struct metadata sum = {};

	vec_each(upload, &group->uploads) {
		CLEANUP(metadata_free) struct metadata metadata;

		upload_read_metadata(reader->client, upload, &metadata);
		metadata_merge(&sum, &metadata);
	}
	if (reader->client->problem)
		return;
	sum.minute = group->uploads.at->key.start;
	batch_add_rows(batch, group, sums, &sum, &reader->dictionary);
	SWAP(taker->profile->vitals, group->vitals);
	if (!reader->client->problem)
		taker->on_file(taker->context, &sum);
	profile_clear_rows(taker->profile);
	vec_free(&group->rows);
}

/* Returns how many groups it has read. */
static size_t read_batch(struct fleet_reader *reader, size_t first, size_t *files_done)
{
	const struct source_reader *taker = reader->taker;
	struct batch batch = make_batch(reader, first);
	struct sums sums = {};

	if ((taker->sections & SECTION_ROWS) && !reader->filters.match_nothing) {
		await_samples(reader->client, &batch.holders);
		sums = batch_fetch_sums(&batch, &reader->filters, &reader->dictionary);
	}
	if ((taker->sections & SECTION_VITALS) &&
	    (groups_by(batch.aggregation, DIM_FILE) || batch.aggregation->vitals))
		batch_fetch_vitals(&batch);
	for (size_t i = 0; i < batch.group_count; i++)
		hand_over(reader, &batch, &batch.groups[i], &sums);
	vec_each(upload, &batch.uploads)
		*files_done += upload->files;
	if (taker->show_progress)
		taker->show_progress(*files_done, reader->file_count);
	free(sums.cells.at);
	dict_free(&batch.keys);
	vec_free(&batch.uploads);
	vec_free(&batch.holders);
	vec_free(&batch.subtracted);
	return batch.group_count;
}

static void free_reader(struct fleet_reader *reader)
{
	vec_each(group, &reader->groups) {
		vec_free(&group->uploads);
		vec_free(&group->rows);
		vitals_free(&group->vitals);
	}
	vec_each(recorder, &reader->recorders)
		free(recorder->host);
	vec_free(&reader->groups);
	vec_free(&reader->recorders);
	dict_free(&reader->recorder_numbers);
	dict_free(&reader->group_keys);
	dictionary_free(&reader->dictionary);
	filters_free(&reader->filters);
	pool_list_free(&reader->pools);
	vec_free(&reader->unselected);
}

static void find_pools(struct fleet_reader *reader, int64_t period, const char *months)
{
	const struct selection *selection = reader->selection;
	const struct source_reader *taker = reader->taker;
	const u64_vec *origins = &reader->filters.sets[SET_OF_ORIGINS];
	bool picks_origins =
		selection_picks_cgroups(selection) || selection_picks_programs(selection);

	if (!(taker->sections & SECTION_ROWS) || !period || period % MINUTE ||
	    groups_by(&taker->aggregation, DIM_HOST | DIM_OWNER) ||
	    (picks_origins && !origins->len))
		return;
	reader->pools = pools_list(reader->client, selection->span, period);
	if (picks_origins && reader->pools.pools.len &&
	    !pools_can_filter(reader->client, months, origins))
		reader->pools.pools.len = 0;
}

void clickhouse_read(struct clickhouse *client, const struct selection *selection,
		     const struct source_reader *taker, struct source_outcome *outcome)
{
	CLEANUP(free_reader) struct fleet_reader reader = { client, selection, taker, outcome };
	autofree char *hosts = filters_host_condition(selection);
	int64_t period = source_can_use_rollups(selection, &taker->aggregation)
				 ? taker->aggregation.period
				 : 0;
	CLEANUP(upload_list_free)
	struct upload_list list =
		uploads_cover(client, &(struct upload_search){ selection->span, period, hosts });

	vec_each(upload, &list.uploads)
		place_upload(&reader, upload);
	if (!list.uploads.len || !reader.groups.len)
		return;

	autofree char *months =
		must_asprintf("month BETWEEN %u AND %u", month_of(list.uploads.at->key.start),
			      month_of(vec_last(&list.uploads).key.start));

	reader.dictionary = (struct dictionary){ client, taker->profile, months };
	if ((taker->sections & SECTION_ROWS) && !taker->aggregation.keeps_unselected)
		filters_make(&reader.filters, client, selection, months);
	find_pools(&reader, period, months);
	for (size_t done = 0, files_done = 0; done < reader.groups.len && !client->problem;)
		done += read_batch(&reader, done, &files_done);
}
