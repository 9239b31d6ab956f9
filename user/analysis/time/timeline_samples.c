#include "analysis/time/timeline_samples.h"

#include <math.h>

#include "analysis/core/vital_totals.h"
#include "base/text.h"

#define NO_OWNER "(none)"

const char *const timeline_split_names[SPLIT_COUNT] = { "mode",	     "comm", "process", "cgroup",
							"container", "pod",  "vm",	"unit",
							"service",   "cpu",  "host" };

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
	case SPLIT_UNIT:
		return must_strdup(owner.of[ID_UNIT] ?: NO_OWNER);
	default:
		return must_strdup(filter->metadata->host);
	}
}

/* Returns the row's series. `of_task` caches the series of this file's tasks, plus one. */
static uint32_t series_of(struct timeline_gatherer *gatherer, const struct row_filter *filter,
			  const struct row *row, u32_vec *of_task)
{
	const struct profile *profile = filter->profile;

	if (gatherer->split == SPLIT_SERVICE)
		return dict_add_text(
			&gatherer->names,
			service_table_name(&gatherer->services,
					   service_of_row(&gatherer->services, filter, row)));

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
		gatherer->split == SPLIT_MODE	? must_strdup(activity_name(activity_of_stack(
							  profile, row->stack, &gatherer->verdicts)))
		: gatherer->split == SPLIT_COMM ? must_strdup(comm)
		: gatherer->split == SPLIT_CPU
			? must_asprintf("CPU %u", row->cpu)
			: name_of_task(gatherer->split, filter, profile_task(profile, row->task));

	*known = 1 + dict_add_text(&gatherer->names, name);
	return *known - 1;
}

static void add_to_cell(struct timeline_gatherer *gatherer, uint32_t series, int64_t time,
			double weight)
{
	const struct timeline *timeline = gatherer->timeline;
	struct timeline_cell cell = { series, (time - timeline->start) / timeline->interval };

	if (time >= timeline->start && cell.bucket < timeline->bucket_count)
		*vec_grow_to(&gatherer->weights, profile_intern(&gatherer->cells, cell)) += weight;
}

/* Spreads a thinned sum or a long slice evenly over the time that was recorded in its grain. */
static void spread(struct timeline_gatherer *gatherer, const struct metadata *metadata,
		   uint32_t series, struct time_span grain, uint64_t weight)
{
	const struct timeline *timeline = gatherer->timeline;
	struct time_span shown = span_overlap(grain, timeline_span(timeline));
	int64_t recorded = 0;

	vec_each(span, &metadata->spans)
		recorded += span_length(span_overlap(*span, grain));
	vec_each(span, &metadata->spans) {
		for (struct time_span rest = span_overlap(*span, shown); span_length(rest);) {
			int64_t end = MIN(rest.end, (rest.start / timeline->interval + 1) *
							    timeline->interval);

			add_to_cell(gatherer, series, rest.start,
				    (double)weight * share_of(end - rest.start, recorded));
			rest.start = end;
		}
	}
}

struct grain_key {
	int64_t start;
	uint64_t series;
};

static void add_to_timeline(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct timeline_gatherer *gatherer = context;
	const struct metadata *metadata = filter->metadata;
	struct timeline *timeline = gatherer->timeline;
	int64_t grain = metadata->grain_ns;
	CLEANUP(dict_free) struct dict grains = {};
	autovec u32_vec of_task = {};
	autovec u64_vec weights = {};

	service_table_enter_file(&gatherer->services);
	if (timeline->resolutions)
		timeline_note_resolution(timeline, metadata);
	if (!grain && timeline->interval % metadata->slice_ns) {
		if (timeline->resolutions)
			grain = metadata->slice_ns;
		else
			timeline->unfit_slice = metadata->slice_ns;
	}
	if (gatherer->split == SPLIT_MODE && vitals_can_follow(filter->selection, BY_HOST))
		steal_sums_add(&gatherer->steal, &filter->profile->vitals, filter->selection);
	vec_each(selected, rows) {
		int64_t start = row_filter_slice(filter, selected->row).start;
		uint32_t series = series_of(gatherer, filter, selected->row, &of_task);

		if (grain)
			*vec_grow_to(
				&weights,
				profile_intern(&grains, (struct grain_key){ start / grain * grain,
									    series })) +=
				selected->amount.weight;
		else
			add_to_cell(gatherer, series, start, (double)selected->amount.weight);
	}
	vec_each(weight, &weights) {
		const struct grain_key *key = dict_key(&grains, weight - weights.at);

		spread(gatherer, metadata, key->series,
		       (struct time_span){ key->start, key->start + grain }, *weight);
	}
}

void timeline_gatherer_init(struct timeline_gatherer *gatherer, struct timeline *timeline,
			    enum timeline_split split, enum time_kind time)
{
	static const unsigned dimensions[SPLIT_COUNT] = {
		[SPLIT_PROCESS] = DIM_OWNER | DIM_PID,
		[SPLIT_CGROUP] = DIM_OWNER,
		[SPLIT_CONTAINER] = DIM_OWNER,
		[SPLIT_POD] = DIM_OWNER,
		[SPLIT_VM] = DIM_OWNER,
		[SPLIT_UNIT] = DIM_OWNER,
		[SPLIT_SERVICE] = DIM_OWNER,
		[SPLIT_CPU] = DIM_CPU,
		[SPLIT_HOST] = DIM_HOST,
	};
	struct aggregation aggregation = { timeline->interval, dimensions[split], COARSE_STACKS,
					   split == SPLIT_MODE ? STEAL_VITAL : 0,
					   .needs_all_detail = true };

	*gatherer = (struct timeline_gatherer){
		timeline,
		split,
		{ add_to_timeline, gatherer, aggregation,
		  split == SPLIT_MODE || (split >= SPLIT_CONTAINER && split <= SPLIT_SERVICE) },
		{ timeline->start, timeline->interval },
	};
	if (split != SPLIT_MODE)
		return;
	for (int work = WORK_USER; work <= WORK_IRQ && time != TIME_WAIT; work++)
		dict_add_text(&gatherer->names, work_names[work]);
	for (int state = 0; state < WAIT_IDLE && time != TIME_CPU; state++)
		dict_add_text(&gatherer->names, wait_state_names[state]);
	gatherer->fixed_count = dict_count(&gatherer->names);
}

void timeline_gatherer_free(struct timeline_gatherer *gatherer)
{
	dict_free(&gatherer->names);
	dict_free(&gatherer->cells);
	vec_free(&gatherer->weights);
	vec_free(&gatherer->series_of_stack);
	vec_free(&gatherer->verdicts);
	service_table_free(&gatherer->services);
	vec_free(&gatherer->steal.buckets);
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

/* The modes that are always drawn come first. The order of reading must not order the others. */
static int compare_modes(const void *a, const void *b, void *gatherer)
{
	const struct weighed_name *left = a, *right = b;
	uint32_t fixed = ((const struct timeline_gatherer *)gatherer)->fixed_count;

	return COMPARE(MIN(left->number, fixed), MIN(right->number, fixed))
		       ?: strcmp(left->name, right->name);
}

/* Adds the timeline's series, and returns which of them each gathered series goes into. */
static u32_vec choose_series(const struct timeline_gatherer *gatherer, size_t limit)
{
	struct timeline *timeline = gatherer->timeline;
	autovec weighed_names names = {};
	u32_vec places = {};

	for (uint32_t i = 0; i < dict_count(&gatherer->names); i++)
		vec_push(&names, (struct weighed_name){ dict_key(&gatherer->names, i), i });
	for (uint32_t i = 0; i < gatherer->weights.len; i++) {
		const struct timeline_cell *cell = dict_key(&gatherer->cells, i);

		vec_grow_to(&names, cell->series)->weight += gatherer->weights.at[i];
	}
	if (gatherer->split != SPLIT_MODE)
		vec_sort(&names, weighed_names_compare, NULL);
	else
		vec_sort(&names, compare_modes, (void *)gatherer);
	for (size_t i = 0; i < names.len; i++) {
		autofree char *others = must_asprintf("(%zu others)", names.len - i);

		if (i <= limit)
			vec_push(&timeline->series,
				 timeline_new_series(timeline, i == limit && i + 1 < names.len
								       ? others
								       : names.at[i].name));
		*vec_grow_to(&places, names.at[i].number) = MIN(i, limit);
	}
	return places;
}

static void add_steal(const struct steal_sums *steal, struct timeline *timeline)
{
	size_t count = MIN(steal->buckets.len, timeline->bucket_count);

	timeline->steal = timeline_new_series(timeline, "steal");
	for (size_t bucket = 0; bucket < count; bucket++)
		timeline->steal.values[bucket] = (double)steal->buckets.at[bucket].stolen_ns;
	turn_into_rates(timeline, &timeline->steal, 1);
	for (size_t bucket = 0; bucket < timeline->bucket_count; bucket++)
		if (bucket >= count || !steal->buckets.at[bucket].was_read)
			timeline->steal.values[bucket] = NAN;
}

void timeline_finish(struct timeline_gatherer *gatherer, const struct totals *totals,
		     const char *weight, size_t limit)
{
	struct timeline *timeline = gatherer->timeline;
	autovec u32_vec places = choose_series(gatherer, limit);
	struct rate_unit unit = rate_unit_of(weight);

	snprintf(timeline->unit, sizeof(timeline->unit), "%s", unit.name);
	timeline_measure_recorded_time(timeline, &totals->coverage);
	timeline->total = timeline_new_series(timeline, "total");
	for (uint32_t i = 0; i < gatherer->weights.len; i++) {
		const struct timeline_cell *cell = dict_key(&gatherer->cells, i);
		double more = gatherer->weights.at[i];

		timeline->total.values[cell->bucket] += more;
		timeline->series.at[*vec_grow_to(&places, cell->series)].values[cell->bucket] +=
			more;
	}
	turn_into_rates(timeline, &timeline->total, unit.per_nanoseconds);
	vec_each(series, &timeline->series)
		turn_into_rates(timeline, series, unit.per_nanoseconds);
	if (gatherer->steal.buckets.len && streq(weight, WEIGHT_CPU))
		add_steal(&gatherer->steal, timeline);
}
