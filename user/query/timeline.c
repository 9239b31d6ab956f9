#include "query/timeline.h"

#include <fnmatch.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "query/vital_totals.h"

#define NO_OWNER "(none)"

enum work_kind {
	WORK_USER,
	WORK_KERNEL,
	WORK_IRQ,
	WORK_GUEST,
};

static const char *const work_names[] = { "user", "kernel", "irq", "guest" };

const char *const timeline_split_names[SPLIT_COUNT] = { "mode",	  "comm",      "process",
							"cgroup", "container", "pod",
							"vm",	  "cpu",       "host" };

size_t timeline_count_buckets(struct time_span span, int64_t interval)
{
	return (span.end - 1) / interval - span.start / interval + 1;
}

int64_t timeline_round_interval(struct time_span span, int64_t slice, size_t buckets)
{
	static const struct {
		int64_t unit;
		int multiples[8];
	} steps[] = { { MILLISECOND, { 10, 20, 50, 100, 250, 500 } },
		      { SECOND, { 1, 2, 5, 10, 15, 30 } },
		      { MINUTE, { 1, 2, 5, 10, 20, 30 } },
		      { HOUR, { 1, 2, 3, 6, 12 } } };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		for (const int *multiple = steps[i].multiples; *multiple; multiple++) {
			int64_t interval = *multiple * steps[i].unit;

			if (interval % slice == 0 &&
			    timeline_count_buckets(span, interval) <= buckets)
				return interval;
		}
	}
	return (span_length(span) / DAY / (int64_t)(buckets - 1) + 1) * DAY;
}

void timeline_init(struct timeline *timeline, struct time_span span, int64_t interval)
{
	*timeline = (struct timeline){ span.start - span.start % interval, interval,
				       timeline_count_buckets(span, interval) };
	timeline->recorded_ns = must_calloc(timeline->bucket_count, sizeof(int64_t));
}

static void free_series(struct timeline_series *series)
{
	free(series->name);
	free(series->values);
}

void timeline_free(struct timeline *timeline)
{
	free_series(&timeline->total);
	vec_each(series, &timeline->series)
		free_series(series);
	vec_free(&timeline->series);
	free(timeline->recorded_ns);
	*timeline = (struct timeline){};
}

static bool enters_interrupt(const char *frame)
{
	static const char *const entries[] = { "asm_sysvec_",
					       "asm_common_interrupt",
					       "__do_softirq",
					       "handle_softirqs",
					       "el0_interrupt",
					       "el1_interrupt",
					       "asm_fred_entry_from_kvm" };

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		if (starts_with(frame, entries[i]))
			return true;
	return false;
}

static enum work_kind work_of_stack(const struct profile *profile, uint32_t number)
{
	struct stack stack = profile_stack(profile, number);
	enum cpu_mode mode = stack_mode(profile, number);

	for (size_t depth = stack.depth - 1; depth && mode == MODE_KERNEL; depth--) {
		const char *frame = profile_frame_text(profile, stack.frames[depth]);

		if (!ends_with(frame, "_[k]"))
			break;
		if (enters_interrupt(frame))
			return WORK_IRQ;
	}
	return mode == MODE_KERNEL ? WORK_KERNEL : mode == MODE_GUEST ? WORK_GUEST : WORK_USER;
}

static char *name_of_task(enum timeline_split split, const struct row_filter *filter,
			  const struct task *task)
{
	const struct profile *profile = filter->profile;
	struct cgroup_owner owner = owners_find_of_task(&filter->owners, profile, task);
	const char *pod = owner.of[ID_POD], *namespace = owner.of[ID_NAMESPACE];
	const char *program = profile_string(profile, profile_module(profile, task->program)->path);

	switch (split) {
	case SPLIT_PROCESS:
		return must_asprintf("%s%s%u", basename(program), *program ? " " : "", task->pid);
	case SPLIT_CGROUP:
		return must_strdup(profile_string(profile, task->cgroup));
	case SPLIT_CONTAINER:
		return must_asprintf("%s%s%s", pod ?: "", pod ? "/" : "",
				     owner.of[ID_CONTAINER] ?: NO_OWNER);
	case SPLIT_POD:
		return must_asprintf("%s%s%s", namespace ?: "", namespace ? "/" : "",
				     pod ?: NO_OWNER);
	case SPLIT_VM:
		return must_strdup(owner.of[ID_VM] ?: NO_OWNER);
	default:
		return must_strdup(filter->summary->host);
	}
}

/* `of_task` remembers the series of the current file's tasks, plus one. */
static uint32_t series_of(struct timeline_gatherer *gatherer, const struct row_filter *filter,
			  const struct row *row, u32_vec *of_task)
{
	const struct profile *profile = filter->profile;
	bool is_of_stack = gatherer->split == SPLIT_MODE || gatherer->split == SPLIT_COMM;
	uint32_t *known = is_of_stack ? vec_grow_to(&gatherer->series_of_stack, row->stack)
				      : vec_grow_to(of_task, gatherer->split == SPLIT_CPU
								     ? MIN(row->cpu, UINT16_MAX)
								     : row->task);

	if (*known)
		return *known - 1;

	const char *comm =
		profile_frame_text(profile, profile_stack(profile, row->stack).frames[0]);
	autofree char *name =
		gatherer->split == SPLIT_MODE
			? must_strdup(work_names[work_of_stack(profile, row->stack)])
		: gatherer->split == SPLIT_COMM ? must_strdup(comm)
		: gatherer->split == SPLIT_CPU
			? must_asprintf("CPU %u", row->cpu)
			: name_of_task(gatherer->split, filter, profile_task(profile, row->task));

	*known = 1 + dict_add_text(&gatherer->names, name);
	return *known - 1;
}

static void take_file(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct timeline_gatherer *gatherer = context;
	struct timeline *timeline = gatherer->timeline;
	autovec u32_vec of_task = {};

	if (timeline->interval % filter->summary->slice_ns)
		timeline->unfit_slice = filter->summary->slice_ns;
	vec_each(selected, rows) {
		int64_t offset = row_filter_slice(filter, selected->row).start - timeline->start;
		struct timeline_cell cell = { series_of(gatherer, filter, selected->row, &of_task),
					      offset / timeline->interval };

		if (offset >= 0 && cell.bucket < timeline->bucket_count)
			*vec_grow_to(&gatherer->weights, profile_intern(&gatherer->cells, cell)) +=
				selected->amount.weight;
	}
}

void timeline_gatherer_init(struct timeline_gatherer *gatherer, struct timeline *timeline,
			    enum timeline_split split)
{
	bool needs_minutes = split == SPLIT_PROCESS || split == SPLIT_CPU;

	*gatherer = (struct timeline_gatherer){
		timeline,
		split,
		{ take_file, gatherer, needs_minutes ? 0 : timeline->interval,
		  split >= SPLIT_CONTAINER && split <= SPLIT_VM },
	};
	for (int work = WORK_USER; work <= WORK_IRQ && split == SPLIT_MODE; work++)
		dict_add_text(&gatherer->names, work_names[work]);
}

void timeline_gatherer_free(struct timeline_gatherer *gatherer)
{
	dict_free(&gatherer->names);
	dict_free(&gatherer->cells);
	vec_free(&gatherer->weights);
	vec_free(&gatherer->series_of_stack);
}

static struct timeline_series new_series(const struct timeline *timeline, const char *name)
{
	return (struct timeline_series){ must_strdup(name),
					 must_calloc(timeline->bucket_count, sizeof(double)) };
}

static void measure_recorded_time(struct timeline *timeline, const struct coverage *coverage)
{
	for (size_t bucket = 0; bucket < timeline->bucket_count; bucket++) {
		int64_t start = timeline->start + (int64_t)bucket * timeline->interval;

		timeline->recorded_ns[bucket] = coverage_time_in(
			coverage, (struct time_span){ start, start + timeline->interval });
	}
}

static void turn_into_rates(const struct timeline *timeline, struct timeline_series *series,
			    double per)
{
	double weight = 0, time = 0;

	for (size_t bucket = 0; bucket < timeline->bucket_count; bucket++) {
		double recorded = (double)timeline->recorded_ns[bucket];

		weight += series->values[bucket];
		time += recorded;
		series->values[bucket] = recorded ? series->values[bucket] * per / recorded : NAN;
	}
	series->mean = weight * per / time;
}

struct weighed_name {
	const char *name;
	uint32_t number;
	double weight;
};

typedef VEC(struct weighed_name) weighed_names;

static int compare_weighed(const void *a, const void *b, void *context)
{
	const struct weighed_name *left = a, *right = b;

	return COMPARE(right->weight, left->weight) ?: strverscmp(left->name, right->name);
}

/* Returns the place in the timeline's series of each of the gatherer's. */
static u32_vec choose_series(const struct timeline_gatherer *gatherer, size_t limit)
{
	struct timeline *timeline = gatherer->timeline;
	autovec weighed_names names = {};
	u32_vec places = {};

	for (uint32_t i = 0; i < dict_count(&gatherer->names); i++)
		vec_push(&names, (struct weighed_name){ dict_key(&gatherer->names, i), i });
	for (uint32_t i = 0; i < gatherer->weights.len; i++) {
		const struct timeline_cell *cell = dict_key(&gatherer->cells, i);

		vec_grow_to(&names, cell->series)->weight += (double)gatherer->weights.at[i];
	}
	if (gatherer->split != SPLIT_MODE)
		vec_sort(&names, compare_weighed, NULL);
	for (size_t i = 0; i < names.len; i++) {
		autofree char *others = must_asprintf("(%zu others)", names.len - i);

		if (i <= limit)
			vec_push(&timeline->series,
				 new_series(timeline, i == limit && i + 1 < names.len
							      ? others
							      : names.at[i].name));
		*vec_grow_to(&places, names.at[i].number) = MIN(i, limit);
	}
	return places;
}

void timeline_finish(struct timeline_gatherer *gatherer, const struct totals *totals,
		     const char *weight, size_t limit)
{
	struct timeline *timeline = gatherer->timeline;
	autovec u32_vec places = choose_series(gatherer, limit);
	struct rate_unit unit = rate_unit_of(weight);

	snprintf(timeline->unit, sizeof(timeline->unit), "%s", unit.name);
	measure_recorded_time(timeline, &totals->coverage);
	timeline->total = new_series(timeline, "total");
	for (uint32_t i = 0; i < gatherer->weights.len; i++) {
		const struct timeline_cell *cell = dict_key(&gatherer->cells, i);
		double more = (double)gatherer->weights.at[i];

		timeline->total.values[cell->bucket] += more;
		timeline->series.at[*vec_grow_to(&places, cell->series)].values[cell->bucket] +=
			more;
	}
	turn_into_rates(timeline, &timeline->total, unit.per_nanoseconds);
	vec_each(series, &timeline->series)
		turn_into_rates(timeline, series, unit.per_nanoseconds);
}

static double value_of_vital(const struct vital_total *row)
{
	enum vital_unit unit = vital_families[row->vital].unit;

	if (row->kind == VITAL_IS_LEVEL)
		return level_mean(&row->level) / (unit == UNIT_HUNDREDTHS ? 100 : 1);
	return row->per_second * (unit == UNIT_NANOSECONDS ? 100.0 / SECOND : 1);
}

static const char *unit_of_vital(const struct vital_family *family)
{
	static const char *const units[] = {
		[UNIT_NONE] = "",	[UNIT_NANOSECONDS] = "percent",
		[UNIT_BYTES] = "bytes", [UNIT_MEGAHERTZ] = "MHz",
		[UNIT_HUNDREDTHS] = "", [UNIT_MILLICORES] = "millicores",
	};

	return family->kind == VITAL_IS_COUNT && !family->unit ? "a second" : units[family->unit];
}

/* NULL if the row is not wanted. */
static char *name_of_vital(const struct vital_totals *totals, const struct vital_total *row,
			   const char *subjects)
{
	bool has_hosts = dict_count(&totals->periods.hosts) > 1;

	if (subjects && !streq(subjects, row->subject) && fnmatch(subjects, row->subject, 0))
		return NULL;
	return must_asprintf("%s%s%s", has_hosts ? row->period->host : "", has_hosts ? " " : "",
			     *row->subject ? row->subject : row->name);
}

void timeline_of_vital(struct timeline *timeline, const struct vital_totals *totals,
		       const char *subjects, size_t limit)
{
	CLEANUP(dict_free) struct dict names = {}, chosen = {};
	autovec weighed_names weighed = {};
	autovec VEC(double) times = {};

	measure_recorded_time(timeline, &totals->periods.coverage);
	timeline->unfit_slice = totals->periods.unfit_slice;
	vec_each(row, &totals->rows) {
		autofree char *name = name_of_vital(totals, row, subjects);

		if (name)
			vec_grow_to(&weighed, dict_add_text(&names, name))->weight +=
				value_of_vital(row);
	}
	for (uint32_t i = 0; i < weighed.len; i++)
		weighed.at[i].name = dict_key(&names, i);
	vec_sort(&weighed, compare_weighed, NULL);
	for (size_t i = 0; i < MIN(weighed.len, limit); i++) {
		dict_add_text(&chosen, weighed.at[i].name);
		vec_push(&timeline->series, new_series(timeline, weighed.at[i].name));
		for (size_t bucket = 0; bucket < timeline->bucket_count; bucket++)
			vec_last(&timeline->series).values[bucket] = NAN;
	}
	vec_each(row, &totals->rows) {
		autofree char *name = name_of_vital(totals, row, subjects);
		uint32_t number = name ? dict_find(&chosen, name, strlen(name)) : DICT_MISSING;
		size_t bucket =
			(row->period->recorded.start - timeline->start) / timeline->interval;

		if (number >= timeline->series.len || bucket >= timeline->bucket_count)
			continue;

		struct timeline_series *series = &timeline->series.at[number];
		double *time = vec_grow_to(&times, number), more = (double)row->level.time;

		snprintf(timeline->unit, sizeof(timeline->unit), "%s",
			 unit_of_vital(&vital_families[row->vital]));
		series->values[bucket] = value_of_vital(row);
		*time += more;
		series->mean += (series->values[bucket] - series->mean) * more / *time;
	}
}
