/*
 * Builds the query that has ClickHouse filter and sum the samples, and turns its answer into rows.
 *
 * The reader applies the selection's filters once more. So if a filter tests a column that the
 * reader does not group by, the query returns one of that column's values, which passes the filter.
 */
#include <xxhash.h>

#include "source/clickhouse/batch.h"

struct sum_query {
	struct {
		const char *function; /* NULL for a key */
		char *expression;
	} fields[SUM_FIELD_COUNT];
	struct buf key;
	size_t key_count;
	bool is_ordered_by_stack;
	struct sums sums;
};

static void select_field(struct sum_query *query, enum sum_field field, const char *function,
			 const char *expression)
{
	query->fields[query->sums.width].function = function;
	query->fields[query->sums.width].expression = must_strdup(expression);
	query->sums.places[field] = ++query->sums.width;
}

/*
 * The server groups by one number twice as fast as by several, so the keys are hashed into one.
 * Two groups are then as unlikely to meet as two stacks are to have one ID.
 */
static void group_by(struct sum_query *query, const char *expression)
{
	/* An odd factor loses no bit, and a large one makes the product 64 bits wide. */
	uint64_t factor = XXH3_64bits(expression, strlen(expression)) | UINT64_C(1) << 63 | 1;

	if (query->key_count++)
		buf_printf(&query->key, " + %s * %lu", expression, factor);
	else
		buf_printf(&query->key, "%s", expression);
}

static void add_field(struct sum_query *query, enum sum_field field, const char *column,
		      bool is_key, bool is_tested)
{
	if (is_key)
		group_by(query, column);
	if (is_key || is_tested)
		select_field(query, field, is_key ? NULL : "min", column);
}

static void add_stack(struct sum_query *query, const struct batch *batch)
{
	static const char *const keys[] = { "stack", "leaf", "outline", "work" };
	const struct aggregation *aggregation = batch->aggregation;
	bool is_tested_whole = aggregation->keeps_unselected && batch->selection->has_pattern;
	enum stack_detail stacks = is_tested_whole ? WHOLE_STACKS : aggregation->stacks;

	group_by(query, keys[stacks]);
	/* The dictionary comes in this order too, so looking up its IDs misses the cache less. */
	query->is_ordered_by_stack = stacks == WHOLE_STACKS;
	select_field(query, SUM_STACK, stacks == WHOLE_STACKS ? NULL : "min",
		     source_can_use_coarse_stacks(batch->selection, aggregation) ? "outline"
										 : "stack");
}

static void add_task(struct sum_query *query, const struct batch *batch)
{
	const struct selection *selection = batch->selection;
	const struct aggregation *aggregation = batch->aggregation;
	bool of_spinners = groups_by(aggregation, DIM_SPINNERS), has_notes = false;

	vec_each(upload, &batch->uploads)
		has_notes |= upload->has_notes;
	if (of_spinners && !groups_by(aggregation, DIM_OWNER))
		group_by(query, "origin * marked");
	if ((of_spinners || has_notes) && !groups_by(aggregation, DIM_PID))
		group_by(query, "pid * marked");
	add_field(query, SUM_ORIGIN, "origin", groups_by(aggregation, DIM_OWNER),
		  of_spinners || selection_picks_cgroups(selection) ||
			  selection_picks_programs(selection));
	add_field(query, SUM_PID, "pid", groups_by(aggregation, DIM_PID),
		  of_spinners || has_notes || selection->pids.len);
	add_field(query, SUM_TID, "tid", groups_by(aggregation, DIM_TID), selection->tids.len);
	add_field(query, SUM_CPU, "cpu",
		  groups_by(aggregation, DIM_CPU) ||
			  (aggregation->keeps_unselected && selection->cpus.len),
		  selection->cpus.len);
}

static void add_time(struct sum_query *query, const struct aggregation *aggregation)
{
	autofree char *period = must_asprintf("intDiv(time, %ld)", aggregation->period ?: 1);
	bool has_lifetime = aggregation->period && groups_by(aggregation, DIM_LIFETIME);

	if (aggregation->period != ANY_TIME)
		group_by(query, period);
	if (aggregation->period != ANY_TIME || has_lifetime)
		select_field(query, SUM_FIRST_TIME, "min", "time");
	if (has_lifetime)
		select_field(query, SUM_LAST_TIME, "max", "time");
}

static void add_amount(struct sum_query *query, const struct batch *batch, enum sum_field field,
		       const char *column)
{
	autofree char *with_sign =
		must_asprintf("toInt64(%s) * (1 - 2 * (copy IN subtracted))", column);

	select_field(query, field, "sum", batch->holders.surplus.len ? with_sign : column);
}

static void add_amounts(struct sum_query *query, const struct batch *batch)
{
	size_t counter_count = 0;

	add_amount(query, batch, SUM_SAMPLES, "hits");
	add_amount(query, batch, SUM_WEIGHT, "weight");
	if (!groups_by(batch->aggregation, DIM_COUNTERS))
		return;
	add_field(query, SUM_MIXED, "mixed", true, false);
	for (size_t i = 0; i < batch->group_count; i++)
		counter_count = MAX(counter_count, batch->groups[i].counter_count);
	for (size_t i = 0; i < counter_count; i++) {
		autofree char *counter = must_asprintf("counters[%zu]", i + 1);

		add_amount(query, batch, SUM_FIRST_COUNTER + i, counter);
	}
}

/* Attaches the set, whose numbers must last until the query has run. */
static char *rows_of(const struct batch *batch, const char *set, const upload_vec *uploads,
		     u64_vec *copies)
{
	bool uses_coarse_rows = source_can_use_coarse_stacks(batch->selection, batch->aggregation);
	char *condition = uploads_row_condition_in(
		set, uploads, uses_coarse_rows ? batch->summed_minutes : (struct time_span){},
		copies);

	if (copies->len)
		clickhouse_attach(batch->client, set, copies);
	return condition;
}

static void add_select(struct buf *sql, const struct sum_query *query, const char *rows,
		       const char *more_rows, const struct filters *filters)
{
	const char *of_key = query->key_count > 1 ? "any" : "";

	buf_printf(sql, "%sSELECT ", sql->len ? " UNION ALL " : "");
	for (size_t i = 0; i < query->sums.width; i++)
		buf_printf(sql, "%stoUInt64(%s(%s))", i ? ", " : "",
			   query->fields[i].function ?: of_key, query->fields[i].expression);
	buf_printf(sql, " FROM samples WHERE (%s%s)%s GROUP BY %s", rows, more_rows,
		   filters->sql.at ?: "", query->key.at);
	if (query->is_ordered_by_stack)
		buf_printf(sql, " ORDER BY %s(stack)", of_key);
}

static char *time_cut(const struct batch *batch)
{
	struct time_span span = batch->selection->span;

	vec_each(upload, &batch->holders.rest)
		if (upload->key.start < span.start ||
		    upload->key.start + upload->key.length > span.end)
			return must_asprintf(" AND time >= %ld AND time < %ld", MAX(span.start, 0),
					     span.end);
	return must_strdup("");
}

/* Pools lie among their members' rows, which the index skips only if they are asked for apart. */
static struct answer run(const struct sum_query *query, const struct batch *batch,
			 const struct filters *filters)
{
	const struct pooled_uploads *holders = &batch->holders;
	autovec u64_vec copies = {}, pooled = {}, subtracted = {};
	autofree char *rest = rows_of(batch, "copies", &holders->rest, &copies);
	autofree char *pools = rows_of(batch, "pooled", &holders->pools, &pooled);
	autofree char *surplus = rows_of(batch, "subtracted", &holders->surplus, &subtracted);
	autofree char *or_surplus = must_asprintf(" OR %s", surplus), *cut = time_cut(batch);
	autobuf struct buf sql = {};

	if (pooled.len)
		add_select(&sql, query, pools, subtracted.len ? or_surplus : "", filters);
	if (copies.len)
		add_select(&sql, query, rest, cut, filters);
	filters_attach(filters, batch->client);
	return clickhouse_select(batch->client, "%s", sql.at);
}

static uint64_t *cells_of(const struct sums *sums, size_t row)
{
	return (uint64_t *)sums->cells.at + row * sums->width;
}

static uint64_t field_of(const struct sums *sums, const uint64_t *cells, enum sum_field field)
{
	return sums->places[field] ? cells[sums->places[field] - 1] : 0;
}

static void replace_id(const struct sums *sums, uint64_t *cells, enum sum_field field,
		       struct wanted_ids *wanted)
{
	if (sums->places[field])
		cells[sums->places[field] - 1] =
			dictionary_want(wanted, field_of(sums, cells, field));
}

static bool has_amount(const struct sums *sums, const uint64_t *cells)
{
	for (enum sum_field field = SUM_SAMPLES; field < SUM_FIELD_COUNT; field++)
		if (field_of(sums, cells, field))
			return true;
	return false;
}

struct sums batch_fetch_sums(const struct batch *batch, const struct filters *filters,
			     struct dictionary *dictionary)
{
	struct sum_query query = {};
	struct sums *sums = &query.sums;
	bool has_sites = groups_by(batch->aggregation, DIM_SITE);

	add_field(&query, SUM_GROUP, batch->column, batch->column, false);
	add_stack(&query, batch);
	add_task(&query, batch);
	add_field(&query, SUM_SOURCE, "source", has_sites, false);
	add_field(&query, SUM_LINE, "line", has_sites, false);
	add_field(&query, SUM_ADDRESS, "address", has_sites, false);
	add_time(&query, batch->aggregation);
	add_amounts(&query, batch);

	autoanswer struct answer answer = run(&query, batch, filters);

	SWAP(sums->cells, answer.bytes);
	for (uint32_t row = 0;
	     answer.rest.left && cursor_take(&answer.rest, sums->width * sizeof(uint64_t)); row++) {
		uint64_t *cells = cells_of(sums, row);
		struct group *group =
			batch_group_of(batch, field_of(sums, cells, SUM_GROUP), &answer);

		if (batch->holders.surplus.len && !has_amount(sums, cells))
			continue;
		replace_id(sums, cells, SUM_STACK, &dictionary->stack_ids);
		replace_id(sums, cells, SUM_ORIGIN, &dictionary->origin_ids);
		replace_id(sums, cells, SUM_SOURCE, &dictionary->name_ids);
		if (group)
			vec_push(&group->rows, row);
	}
	dictionary_load(dictionary);
	for (size_t i = 0; i < sums->width; i++)
		free(query.fields[i].expression);
	free(query.key.at);
	return query.sums;
}

struct row_maker {
	const struct batch *batch;
	const struct sums *sums;
	const struct metadata *metadata;
	struct dictionary *dictionary;
};

/* A sum with no time of its own goes into the first slice that is selected. */
static uint32_t slice_of(const struct row_maker *maker, const uint64_t *cells, enum sum_field field)
{
	const struct metadata *metadata = maker->metadata;
	int64_t first = MAX(metadata->minute, maker->batch->selection->span.start);
	int64_t time = MAX((int64_t)field_of(maker->sums, cells, field), first) - metadata->minute;

	if (groups_by(maker->batch->aggregation, DIM_FILE) && time >= MINUTE)
		clickhouse_fail(maker->batch->client, "a row of samples lies outside its minute");
	return time / metadata->slice_ns + (time % metadata->slice_ns != 0);
}

static uint32_t task_of(const struct row_maker *maker, const uint64_t *cells)
{
	const struct sums *sums = maker->sums;
	struct task task = sums->places[SUM_ORIGIN]
				   ? *vec_grow_to(&maker->dictionary->origins,
						  field_of(sums, cells, SUM_ORIGIN))
				   : (struct task){};

	task.pid = field_of(sums, cells, SUM_PID);
	task.tid = field_of(sums, cells, SUM_TID);
	/* A single minute has its vitals to name the owner. */
	if (groups_by(maker->batch->aggregation, DIM_FILE))
		task.owner = 0;
	return profile_intern(&maker->dictionary->profile->tasks, task);
}

static uint32_t site_of(const struct row_maker *maker, const uint64_t *cells)
{
	const struct sums *sums = maker->sums;
	struct stack_frame source =
		sums->places[SUM_SOURCE]
			? *vec_grow_to(&maker->dictionary->names, field_of(sums, cells, SUM_SOURCE))
			: (struct stack_frame){};
	struct site site = { { field_of(sums, cells, SUM_ADDRESS) },
			     source.module,
			     source.text,
			     field_of(sums, cells, SUM_LINE) };

	return profile_intern(&maker->dictionary->profile->sites, site);
}

static void add_row(const struct row_maker *maker, const uint64_t *cells)
{
	const struct sums *sums = maker->sums;
	struct profile *profile = maker->dictionary->profile;
	size_t counter_count = maker->metadata->counters.len;
	uint64_t counters[METADATA_MAX_COUNTERS] = {};
	struct row row = {
		*vec_grow_to(&maker->dictionary->stacks, field_of(sums, cells, SUM_STACK)),
		.task = task_of(maker, cells),
		.site = site_of(maker, cells),
		.cpu = field_of(sums, cells, SUM_CPU),
		.mixed = field_of(sums, cells, SUM_MIXED),
	};

	if (sums->places[SUM_LAST_TIME]) {
		row.slice = slice_of(maker, cells, SUM_LAST_TIME);
		profile_add_row(profile, row, counters, counter_count);
	}
	for (size_t i = 0; i < counter_count; i++)
		counters[i] = field_of(sums, cells, SUM_FIRST_COUNTER + i);
	row.slice = slice_of(maker, cells, SUM_FIRST_TIME);
	row.samples = field_of(sums, cells, SUM_SAMPLES);
	row.weight = field_of(sums, cells, SUM_WEIGHT);
	profile_add_row(profile, row, counters, counter_count);
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct row *left = a, *right = b;

	return COMPARE(left->stack, right->stack) ?: COMPARE(left->slice, right->slice);
}

void batch_add_rows(const struct batch *batch, const struct group *group, const struct sums *sums,
		    const struct metadata *metadata, struct dictionary *dictionary)
{
	const struct row_maker maker = { batch, sums, metadata, dictionary };

	vec_each(row, &group->rows)
		add_row(&maker, cells_of(sums, *row));
	vec_sort(&dictionary->profile->rows, compare_rows, NULL);
}
