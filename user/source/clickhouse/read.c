/* Chooses the parts, groups those that the reader does not tell apart, and fetches the groups. */
#include "source/clickhouse/read.h"

#include "source/clickhouse/batch.h"

/* These bound a batch's answer, and so the memory. */
#define ROWS_IN_A_BATCH 500000
#define ROWS_IN_A_ROLLUP 50000
#define ROWS_IN_AN_OUTLINE 100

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
};

static struct recorder meet_recorder(struct fleet_reader *reader, const struct listed_part *part)
{
	const struct source_reader *taker = reader->taker;
	CLEANUP(summary_free) struct summary summary;

	part_read_summary(reader->client, part, &summary);
	if (reader->client->problem || !selection_has_file(reader->selection, &summary))
		return (struct recorder){};
	return (struct recorder){ true,
				  taker->wants_file(taker->context, &summary),
				  recorder_number(&summary, false),
				  .slice_ns = summary.slice_ns,
				  .counter_count = summary.counters.len,
				  .host = must_strdup(summary.host) };
}

static int64_t recorded_end(const struct listed_part *part)
{
	struct cursor last = cursor_from(part->spans, part->spans.left - sizeof(int64_t));

	return (int64_t)cursor_uint(&last, sizeof(int64_t));
}

static void pass_part(struct fleet_reader *reader, const struct listed_part *part)
{
	CLEANUP(summary_free) struct summary summary;

	part_read_summary(reader->client, part, &summary);
	reader->taker->pass_file(reader->taker->context, &summary);
}

static const char *column_of_groups(const struct grain *grain)
{
	return grain_keeps(grain, DETAIL_FILE)	 ? "copy"
	       : grain_keeps(grain, DETAIL_HOST) ? "recorder"
						 : NULL;
}

static void place_part(struct fleet_reader *reader, const struct listed_part *part)
{
	const struct grain *grain = &reader->taker->grain;
	uint32_t number = profile_intern(&reader->recorder_numbers, part->key.recorder);

	if (number == reader->recorders.len)
		vec_push(&reader->recorders, meet_recorder(reader, part));

	const struct recorder *recorder = vec_grow_to(&reader->recorders, number);
	uint64_t key = grain_keeps(grain, DETAIL_FILE)	 ? part->key.copy
		       : grain_keeps(grain, DETAIL_HOST) ? part->key.recorder
							 : recorder->settings;

	reader->outcome->files_read += part->files;
	if (recorder->is_selected && !recorder->is_wanted && reader->taker->pass_file)
		pass_part(reader, part);
	if (!recorder->is_wanted)
		return;
	source_outcome_add_host(reader->outcome, recorder->host, recorded_end(part));

	struct group *group =
		vec_grow_to(&reader->groups, profile_intern(&reader->group_keys, key));

	*group = (struct group){ key, group->parts, recorder->slice_ns, recorder->counter_count };
	vec_push(&group->parts, *part);
	reader->file_count += part->files;
}

static uint64_t rows_expected(const struct fleet_reader *reader, const struct group *group)
{
	const struct grain *grain = &reader->taker->grain;
	bool has_stacks = (reader->taker->parts & PART_ROWS) && grain->stacks < STACK_OUTLINES;
	uint64_t rows = 0;

	vec_each(part, &group->parts)
		rows += grain_keeps(grain, DETAIL_FILE) ? part->samples + part->points
			: has_stacks			? MIN(part->samples, ROWS_IN_A_ROLLUP)
							: ROWS_IN_AN_OUTLINE;
	return rows;
}

static struct batch make_batch(struct fleet_reader *reader, size_t first)
{
	const struct grain *grain = &reader->taker->grain;
	struct batch batch = { reader->client, reader->selection, grain, column_of_groups(grain),
			       reader->groups.at + first };
	uint64_t rows = 0;

	if (source_can_use_rollups(reader->selection, grain) && grain->period % MINUTE == 0)
		batch.summed_minutes = reader->selection->span;
	do {
		const struct group *group = &batch.groups[batch.group_count++];

		profile_intern(&batch.keys, group->key);
		vec_each(part, &group->parts)
			vec_push(&batch.parts, *part);
		rows += rows_expected(reader, group);
	} while (batch.column && rows < ROWS_IN_A_BATCH &&
		 first + batch.group_count < reader->groups.len);
	return batch;
}

/* ClickHouse does not sync its files, so a power cut can take rows and leave their listing. */
static void check_completeness(struct fleet_reader *reader, const struct batch *batch)
{
	autovec u64_vec copies = {};
	autofree char *condition = parts_row_condition(&batch->parts, ALL_TIME, &copies);
	uint64_t sent = 0;

	vec_each(part, &batch->parts)
		sent += part->samples;
	clickhouse_attach(reader->client, "copies", &copies);

	uint64_t held = clickhouse_number(reader->client, "SELECT sum(hits) FROM samples WHERE %s",
					  condition);

	if (held != sent)
		clickhouse_fail(reader->client,
				"it holds %lu of the %lu samples that it was sent from %s on. A "
				"server has lost data; select another time",
				held, sent, time_text(batch->parts.at->key.start).text);
}

static void hand_over(struct fleet_reader *reader, const struct batch *batch, struct group *group,
		      const struct sums *sums)
{
	const struct source_reader *taker = reader->taker;
	CLEANUP(summary_free) struct summary sum = {};

	vec_each(part, &group->parts) {
		CLEANUP(summary_free) struct summary summary;

		part_read_summary(reader->client, part, &summary);
		summary_merge(&sum, &summary);
	}
	if (reader->client->problem)
		return;
	sum.minute = group->parts.at->key.start;
	batch_add_rows(batch, group, sums, &sum, &reader->dictionary);
	SWAP(taker->profile->vitals, group->vitals);
	if (!reader->client->problem)
		taker->take_file(taker->context, &sum);
	profile_clear_rows(taker->profile);
	vec_free(&group->rows);
}

/* Returns how many groups it has read. */
static size_t read_batch(struct fleet_reader *reader, size_t first, size_t *files_done)
{
	const struct source_reader *taker = reader->taker;
	struct batch batch = make_batch(reader, first);
	struct sums sums = {};

	if ((taker->parts & PART_ROWS) && !reader->filters.match_nothing) {
		sums = batch_fetch_sums(&batch, &reader->filters, &reader->dictionary);
		check_completeness(reader, &batch);
	}
	if ((taker->parts & PART_VITALS) &&
	    (grain_keeps(batch.grain, DETAIL_FILE) || batch.grain->vitals))
		batch_fetch_vitals(&batch);
	for (size_t i = 0; i < batch.group_count; i++)
		hand_over(reader, &batch, &batch.groups[i], &sums);
	vec_each(part, &batch.parts)
		*files_done += part->files;
	if (taker->show_progress)
		taker->show_progress(*files_done, reader->file_count);
	free(sums.cells.at);
	dict_free(&batch.keys);
	vec_free(&batch.parts);
	return batch.group_count;
}

static void free_reader(struct fleet_reader *reader)
{
	vec_each(group, &reader->groups) {
		vec_free(&group->parts);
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
}

void clickhouse_read(struct clickhouse *client, const struct selection *selection,
		     const struct source_reader *taker, struct source_outcome *outcome)
{
	CLEANUP(free_reader) struct fleet_reader reader = { client, selection, taker, outcome };
	autofree char *hosts = filters_host_condition(selection);
	int64_t period = source_can_use_rollups(selection, &taker->grain) ? taker->grain.period : 0;
	CLEANUP(part_list_free)
	struct part_list list =
		parts_cover(client, &(struct part_search){ selection->span, period, hosts });

	vec_each(part, &list.parts)
		place_part(&reader, part);
	if (!list.parts.len || !reader.groups.len)
		return;

	autofree char *months =
		must_asprintf("month BETWEEN %u AND %u", month_of(list.parts.at->key.start),
			      month_of(vec_last(&list.parts).key.start));

	reader.dictionary = (struct dictionary){ client, taker->profile, months };
	if ((taker->parts & PART_ROWS) && !taker->grain.keeps_unselected)
		filters_make(&reader.filters, client, selection, months);
	for (size_t done = 0, files_done = 0; done < reader.groups.len && !client->problem;)
		done += read_batch(&reader, done, &files_done);
}
