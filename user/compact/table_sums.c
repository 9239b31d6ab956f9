#include "compact/table_sums.h"

#include "base/clock.h"

/* An entry takes about 130 bytes while it is summed. */
#define MAX_ENTRIES 1000000
#define MAX_ENTRIES_WITH_PIDS 250000
#define MAX_SPINNERS 1000

struct row_key {
	uint32_t stack, task, slice, mixed;
};

struct point_key {
	uint32_t series, bucket, text;
};

void table_sums_init(struct table_sums *sums, enum table_kind kind, struct time_span span,
		     const struct metadata *metadata)
{
	int64_t resolution = kind == TABLE_SIGNALS ? span_length(span)
						   : table_resolution(kind, span_length(span));
	/* Recorded slices that do not divide the usual one are kept. */
	bool keeps_slices =
		kind == TABLE_TASKS || (table_has_rows(kind) && resolution % metadata->slice_ns);

	*sums = (struct table_sums){ { keeps_slices ? metadata->slice_ns : resolution },
				     kind,
				     span,
				     metadata->counters.len };
}

uint32_t table_sums_add_task(struct table_sums *sums, struct task task)
{
	uint32_t number = profile_intern(&sums->task_keys, task);

	if (number == sums->table.tasks.len)
		vec_push(&sums->table.tasks, task);
	return number;
}

static void add_empty_row(struct table_sums *sums, struct row like, uint32_t slice)
{
	struct piece_table *table = &sums->table;

	vec_push(&table->rows, (struct row){ like.stack, slice, like.task, .mixed = like.mixed,
					     .first_counter = table->counter_values.len });
	for (size_t i = 0; i < sums->counter_count; i++)
		vec_push(&table->counter_values, 0);
}

/* Returns the number of the row that holds the counters of the row that was just added. */
static uint32_t find_carrier(struct table_sums *sums, struct row_key key)
{
	int64_t resolution = counters_resolution(sums->kind, span_length(sums->span));
	uint32_t newest = sums->table.rows.len - 1;

	if (!sums->counter_count || sums->kind == TABLE_TASKS || resolution <= sums->table.slice_ns)
		return newest;
	key.slice /= resolution / sums->table.slice_ns;

	uint32_t number = profile_intern(&sums->carrier_keys, key);

	if (number == sums->carriers.len)
		vec_push(&sums->carriers, newest);
	return *vec_grow_to(&sums->carriers, number);
}

void table_sums_add_row(struct table_sums *sums, struct row row, int64_t time,
			const uint64_t *counters)
{
	struct piece_table *table = &sums->table;
	bool has_lifetimes = sums->kind == TABLE_TASKS;
	uint32_t slice = (time - sums->span.start) / table->slice_ns;
	struct row_key key = { row.stack, row.task, has_lifetimes ? 0 : slice, row.mixed };
	uint32_t number = profile_intern(&sums->row_keys, key);

	if (number == table->rows.len) {
		add_empty_row(sums, row, slice);
		vec_push(&sums->carrier_of_row, find_carrier(sums, key));
	}

	struct row *sum = &table->rows.at[number];
	size_t first_counter =
		(size_t)*vec_grow_to(&sums->carrier_of_row, number) * sums->counter_count;

	sum->samples += row.samples;
	sum->weight += row.weight;
	for (size_t i = 0; i < sums->counter_count && counters && sums->kind != TABLE_SIGNALS; i++)
		table->counter_values.at[first_counter + i] += counters[i];
	if (has_lifetimes) {
		uint32_t *last = vec_grow_to(&sums->last_slices, number);

		*last = MAX(*last, slice);
		sum->slice = MIN(sum->slice, slice);
	}
}

static void add_level(struct vitals *vitals, struct point *sum, struct level_range more,
		      int64_t length)
{
	struct level_range range = vitals_range(vitals, sum);

	if (!sum->range && more.least == sum->value && more.most == sum->value)
		return;
	if (!sum->range) {
		vec_push(&vitals->ranges, range);
		sum->range = vitals->ranges.len;
	}

	double share = (double)length / (double)(length + span_length(sum->span));

	vitals->ranges.at[sum->range - 1] =
		(struct level_range){ MIN(range.least, more.least), MAX(range.most, more.most),
				      range.mean + (more.mean - range.mean) * share };
}

/*
 * A series gets one point for each bucket, and for each of its texts. That point ends where the
 * last of those in it did, and is as long as they were together. So it tells for how long the
 * series was read, but not where its gaps were.
 */
static void add_part(struct table_sums *sums, const struct vitals *from, const struct point *point,
		     struct point_key key, struct time_span part)
{
	struct vitals *vitals = &sums->table.vitals;
	enum vital_kind kind = vitals_series(from, point->series)->kind;
	uint32_t number = profile_intern(&sums->point_keys, key);

	if (number == vitals->points.len)
		vec_push(&vitals->points,
			 (struct point){ key.series,
					 { part.end, part.end },
					 kind == VITAL_IS_LEVEL ? point->value : key.text });

	struct point *sum = &vitals->points.at[number];
	int64_t end = MAX(sum->span.end, part.end),
		length = span_length(sum->span) + span_length(part);

	if (kind == VITAL_IS_COUNT)
		sum->value += point_count_in(point, part);
	if (kind == VITAL_IS_LEVEL) {
		add_level(vitals, sum, vitals_range(from, point), span_length(part));
		sum->value = part.end == end ? point->value : sum->value;
	}
	sum->span = (struct time_span){
		MAX(end - length, sums->span.start + key.bucket * sums->table.slice_ns), end
	};
}

void table_sums_add_vitals(struct table_sums *sums, const struct vitals *from)
{
	struct vitals *to = &sums->table.vitals;
	autovec u32_vec copies = vitals_identify(from);
	uint64_t wanted = table_vitals(sums->kind);
	int64_t step = sums->table.slice_ns;

	vec_each(copy, &copies) {
		const struct series *series = vitals_series(from, copy - copies.at);

		*copy = wanted >> *copy & 1
				? vitals_add_series(to, vitals_string(from, series->name),
						    sums->kind == TABLE_STEAL
							    ? ""
							    : vitals_string(from, series->subject),
						    series->kind)
				: DICT_MISSING;
	}
	vec_each(point, &from->points) {
		struct point_key key = { point->series < copies.len ? copies.at[point->series]
								    : DICT_MISSING };

		if (key.series == DICT_MISSING)
			continue;
		if (vitals_series(from, point->series)->kind == VITAL_IS_TEXT)
			key.text = dict_add_text(&to->strings, vitals_string(from, point->value));
		for (struct time_span rest = point->span, part; span_length(rest);
		     rest.start = part.end) {
			key.bucket = (rest.start - sums->span.start) / step;
			part = (struct time_span){ rest.start,
						   MIN(rest.end, sums->span.start +
									 (key.bucket + 1) * step) };
			add_part(sums, from, point, key, part);
		}
	}
}

void table_sums_add_table(struct table_sums *sums, const struct piece_table *table, int64_t start)
{
	autovec u32_vec tasks = {};

	vec_each(task, &table->tasks)
		vec_push(&tasks, table_sums_add_task(sums, *task));
	vec_each(row, &table->rows) {
		struct row copy = *row;

		copy.task = *vec_grow_to(&tasks, row->task);
		table_sums_add_row(sums, copy, start + row->slice * table->slice_ns,
				   table->counter_values.len
					   ? table->counter_values.at + row->first_counter
					   : NULL);
	}
	table_sums_add_vitals(sums, &table->vitals);
	tracks_copy(&sums->table.tracks, &table->tracks, (start - sums->span.start) / SECOND);
}

bool table_sums_are_too_large(const struct table_sums *sums)
{
	bool has_pids = TABLE_BIT(sums->kind) & (TABLES_OF_TASKS | TABLE_BIT(TABLE_SPINNERS));

	return sums->table.rows.len + sums->table.vitals.points.len >
	       (has_pids ? MAX_ENTRIES_WITH_PIDS : MAX_ENTRIES);
}

static void free_keys(struct table_sums *sums)
{
	dict_free(&sums->task_keys);
	dict_free(&sums->row_keys);
	dict_free(&sums->point_keys);
	dict_free(&sums->carrier_keys);
	vec_free(&sums->carriers);
	vec_free(&sums->carrier_of_row);
	vec_free(&sums->last_slices);
}

static int compare_weights(const void *a, const void *b, void *context)
{
	return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

/* A host that starts many processes has far more PIDs than anyone reads. */
static void merge_light_processes(struct table_sums *sums)
{
	struct table_sums old = *sums;
	autovec u64_vec weights = {}, sorted = {};

	vec_grow_to(&weights, old.table.tasks.len - 1);
	vec_each(row, &old.table.rows)
		weights.at[row->task] += row->weight;
	vec_each(weight, &weights)
		vec_push(&sorted, *weight);
	vec_sort(&sorted, compare_weights, NULL);
	for (size_t i = 0; i < old.table.tasks.len; i++) {
		if (*vec_grow_to(&weights, i) > *vec_grow_to(&sorted, MAX_SPINNERS))
			continue;
		old.table.tasks.at[i].pid = 0;
		old.table.tasks.at[i].marks = MARK_MANY_PROCESSES;
	}
	*sums = (struct table_sums){
		{ old.table.slice_ns }, old.kind, old.span, old.counter_count
	};
	table_sums_add_table(sums, &old.table, old.span.start);
	piece_table_free(&old.table);
	free_keys(&old);
}

struct piece_table table_sums_finish(struct table_sums *sums)
{
	if (sums->kind == TABLE_SPINNERS && sums->table.tasks.len > MAX_SPINNERS)
		merge_light_processes(sums);
	/* A row without samples marks the end of a lifetime. */
	for (size_t i = 0; i < sums->last_slices.len; i++)
		if (sums->last_slices.at[i] != sums->table.rows.at[i].slice)
			add_empty_row(sums, sums->table.rows.at[i], sums->last_slices.at[i]);

	struct piece_table table = sums->table;

	free_keys(sums);
	sums->table = (struct piece_table){};
	return table;
}
