#include "analysis/core/totals.h"

#include "base/clock.h"
#include "base/text.h"

#define NO_COUNTER SIZE_MAX

struct totals_builder {
	const struct totals_request *request;
	struct totals *totals;
	struct row_filter filter;
	u32_vec place_of_stack; /* Caches each stack's place plus one. */
};

struct rate_unit rate_unit_of(const char *weight)
{
	struct rate_unit unit = { "cores", 1 };

	if (streq(weight, LOCK_WAIT_EVENT))
		return (struct rate_unit){ "waiters", 1 };
	if (weight_has_waits(weight))
		return (struct rate_unit){ "threads", 1 };
	if (!streq(weight, WEIGHT_CPU)) {
		snprintf(unit.name, sizeof(unit.name), "%.64s/s", weight);
		unit.per_nanoseconds = SECOND;
	}
	return unit;
}

static size_t find_counter(struct totals_builder *builder, const struct metadata *metadata)
{
	size_t found = NO_COUNTER;

	vec_each(counter, &metadata->counters) {
		dict_add_text(&builder->totals->counter_names, counter->name);
		if (!strcasecmp(counter->name, builder->request->weight ?: "") &&
		    (counter->running_ns || !counter->enabled_ns))
			found = counter - metadata->counters.at;
	}
	return found;
}

static struct amount weigh(struct totals_builder *builder, const struct row *row, size_t counter)
{
	const char *weight = builder->request->weight;
	struct totals *totals = builder->totals;
	struct amount amount = { row->samples };

	if (counter != NO_COUNTER)
		amount.weight = totals->profile.counter_values.at[row->first_counter + counter];
	else if (!weight || !strcasecmp(weight, totals_own_weight(totals)) ||
		 (!strcasecmp(weight, totals->event) && totals->time == TIME_CPU) ||
		 (streq(weight, WEIGHT_CPU) && streq(builder->filter.metadata->unit, UNIT_OF_TIME)))
		amount.weight = row->weight;
	else if (streq(weight, WEIGHT_SAMPLES))
		amount.weight = row->samples;
	else
		totals->uncounted_samples += row->samples;
	totals->mixed_weight += counter != NO_COUNTER && row->mixed ? amount.weight : 0;
	return amount;
}

static uint32_t place_of(struct totals_builder *builder, const struct row *row)
{
	struct totals *totals = builder->totals;
	struct place_key key = { row->stack };

	if (builder->request->by_line) {
		const struct site *site = profile_site(&totals->profile, row->site);

		key.file = site->file;
		key.line = site->line;
		return profile_intern(&totals->place_keys, key);
	}

	uint32_t *known = vec_grow_to(&builder->place_of_stack, row->stack);

	if (!*known)
		*known = 1 + dict_append(&totals->place_keys, &key, sizeof(key));
	return *known - 1;
}

static void add_row(struct totals_builder *builder, const struct row *row, struct amount amount)
{
	struct totals *totals = builder->totals;
	uint32_t place = place_of(builder, row);

	amount_add(&totals->all, amount);
	amount_add(vec_grow_to(&totals->by_place, place), amount);
	if (totals->counters.feeds.len)
		counter_sums_add(&totals->counters, place, row,
				 profile_counters(&totals->profile, row));
}

static bool has_event(const struct metadata *metadata, const char *name)
{
	vec_each(event, &metadata->events)
		if (streq(event->text, name))
			return true;
	return false;
}

/* The unit must match too, because an import may use an event's name with other weights. */
static bool is_of_own_event(const struct totals *totals, const struct metadata *metadata)
{
	return streq(metadata->event, totals->event) && streq(metadata->unit, totals->unit);
}

static bool counts_in_totals(const struct totals_builder *builder, const struct metadata *metadata)
{
	const struct selection *selection = builder->request->selection;

	return selection_means_waits(selection, metadata) ||
	       (is_of_own_event(builder->totals, metadata) &&
		(selection->time == TIME_CPU ||
		 (selection->time == TIME_WALL && streq(metadata->unit, UNIT_OF_TIME))));
}

static bool is_for_observer_alone(const struct totals_builder *builder,
				  const struct metadata *metadata)
{
	const struct selection *selection = builder->request->selection;
	const struct row_observer *observer = builder->request->observer;

	return observer && observer->takes_waits && selection->time == TIME_CPU &&
	       !selection->cpus.len && !selection->mode && metadata_is_of_waits(metadata) &&
	       streq(metadata->event, WAIT_EVENT);
}

/* Wants the files that count, and those of any event that forms a ratio with the event itself. */
static bool wants_file(const void *context, const struct metadata *metadata)
{
	const struct totals_builder *builder = context;

	return counts_in_totals(builder, metadata) || is_for_observer_alone(builder, metadata) ||
	       (builder->totals->has_counters && has_event(metadata, builder->totals->event) &&
		sampled_event_has_ratio(metadata));
}

static void note_recorded_time(const struct totals_builder *builder,
			       const struct metadata *metadata)
{
	struct totals *totals = builder->totals;
	int64_t time = 0;

	vec_each(span, &metadata->spans)
		time += span_length(span_overlap(*span, builder->filter.selection->span));
	if (is_of_own_event(totals, metadata))
		totals->event_recorded_ns += time;
	else if (metadata_is_of_waits(metadata) && streq(metadata->event, WAIT_EVENT))
		totals->waits_recorded_ns += time;
}

static void note_other_event(void *context, const struct metadata *metadata)
{
	const struct totals_builder *builder = context;
	struct totals *totals = builder->totals;

	if (metadata_is_of_waits(metadata) || totals->time != TIME_CPU)
		return;
	if (streq(metadata->event, totals->event)) {
		totals->samples_in_other_unit += metadata->stored;
		return;
	}
	dict_add_text(&totals->other_events, metadata->event);
	if (!builder->request->selection->event)
		dict_add_text(&totals->hosts_of_other_events, metadata->host);
}

static void show_to_observer(struct totals_builder *builder, const struct metadata *metadata)
{
	const struct row_observer *observer = builder->request->observer;
	autovec selected_rows selected = {};

	row_filter_enter(&builder->filter, metadata);
	vec_each(row, &builder->totals->profile.rows)
		if (row_filter_has_time(&builder->filter, row) &&
		    row_filter_has_sample(&builder->filter, row))
			vec_push(&selected,
				 (struct selected_row){ row, { row->samples, row->weight } });
	observer->on_rows(observer->context, &builder->filter, &selected);
}

static void add_to_totals(struct totals_builder *builder, const struct metadata *metadata)
{
	struct totals *totals = builder->totals;
	const struct row_observer *observer = builder->request->observer;
	bool is_own = counts_in_totals(builder, metadata), with_counters = totals->has_counters;
	size_t counter = is_own ? find_counter(builder, metadata) : NO_COUNTER;
	CLEANUP(dict_free) struct dict selected_pids = {};
	autovec selected_rows selected = {};

	row_filter_enter(&builder->filter, metadata);
	if (totals->time == TIME_CPU)
		counter_sums_enter(&totals->counters, metadata, is_own, with_counters);
	if (!with_counters)
		totals->counters.feeds.len = 0;
	vec_each(row, &totals->profile.rows) {
		if (!row_filter_has_time(&builder->filter, row) ||
		    !row_filter_has_sample(&builder->filter, row))
			continue;

		struct amount amount = is_own ? weigh(builder, row, counter) : (struct amount){};

		add_row(builder, row, amount);
		if (observer)
			vec_push(&selected, (struct selected_row){ row, amount });
		if (metadata->notes.len)
			profile_intern(&selected_pids,
				       profile_task(&totals->profile, row->task)->pid);
	}
	if (!is_own) {
		note_other_event(builder, metadata);
		return;
	}
	note_recorded_time(builder, metadata);
	coverage_add(&totals->coverage, builder->filter.selection, metadata, &selected_pids);
	if (observer)
		observer->on_rows(observer->context, &builder->filter, &selected);
}

static void take_file(void *context, const struct metadata *metadata)
{
	(is_for_observer_alone(context, metadata) ? show_to_observer : add_to_totals)(context,
										      metadata);
}

static struct aggregation aggregation_needed(const struct totals_request *request)
{
	const char *weight = request->weight ?: WEIGHT_CPU;
	struct aggregation aggregation = request->observer ? request->observer->aggregation
							   : (struct aggregation){ ANY_TIME };

	if (request->by_line)
		aggregation.group_by |= DIM_SITE;
	if ((request->with_counters && request->selection->time == TIME_CPU) ||
	    !(streq(weight, WEIGHT_CPU) || streq(weight, WEIGHT_SAMPLES) ||
	      weight_has_waits(weight)))
		aggregation.group_by |= DIM_COUNTERS;
	return aggregation;
}

int totals_compute(const struct totals_request *request, struct totals *totals)
{
	struct selection served = *request->selection;
	struct totals_builder builder = { request, totals, { &served, &totals->profile } };
	bool needs_owners = selection_picks_owners(request->selection) ||
			    (request->observer && request->observer->needs_owners);
	struct source_reader reader = {
		.profile = &totals->profile,
		.sections = needs_owners ? ALL_SECTIONS : SECTION_ROWS,
		.wants_file = wants_file,
		.on_file = take_file,
		.on_skipped_file = note_other_event,
		.show_progress = request->show_progress,
		.context = &builder,
		.aggregation = aggregation_needed(request),
	};
	CLEANUP(metadata_free) struct metadata newest;

	served.span = selection_served_span(request->selection);
	/* A counter belongs to CPU time alone, so it is no column beside waits. */
	*totals =
		(struct totals){ .time = served.time,
				 .with_idle = served.with_idle,
				 .has_counters = request->with_counters && served.time == TIME_CPU,
				 .coverage = NO_COVERAGE };
	profile_init(&totals->profile);

	int error = source_find_newest(request->selection, &newest);

	if (error)
		return error;

	const char *event = newest.slice_ns ? newest.event : request->selection->event;

	snprintf(totals->event, sizeof(totals->event), "%s", event ?: "");
	memcpy(totals->unit, newest.unit, sizeof(totals->unit));
	error = source_read_widened(&served, &reader, &totals->coverage.source);
	totals->was_widened_for_idle =
		served.with_idle && coverage_passes(&totals->coverage, request->selection->span);
	row_filter_free(&builder.filter);
	vec_free(&builder.place_of_stack);
	return error;
}

void totals_free(struct totals *totals)
{
	profile_free(&totals->profile);
	dict_free(&totals->place_keys);
	vec_free(&totals->by_place);
	counter_sums_free(&totals->counters);
	coverage_free(&totals->coverage);
	dict_free(&totals->counter_names);
	dict_free(&totals->other_events);
	dict_free(&totals->hosts_of_other_events);
}

static int compare_incomplete_counts(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct incomplete_count *)b)->samples,
		       ((const struct incomplete_count *)a)->samples);
}

incomplete_count_vec totals_incomplete_stacks(const struct totals *totals)
{
	CLEANUP(dict_free) struct dict markers = {};
	incomplete_count_vec counts = {};

	vec_each(amount, &totals->by_place) {
		struct stack stack = totals_stack(totals, amount - totals->by_place.at);
		const char *marker = stack.depth > 1
					     ? profile_frame_text(&totals->profile, stack.frames[1])
					     : "";

		if (!amount->samples || !starts_with(marker, INCOMPLETE_PREFIX))
			continue;

		struct incomplete_count *count =
			vec_grow_to(&counts, dict_add_text(&markers, marker));

		*count = (struct incomplete_count){ marker, count->samples + amount->samples };
	}
	vec_sort(&counts, compare_incomplete_counts, NULL);
	return counts;
}
