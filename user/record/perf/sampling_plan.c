#include "record/perf/sampling_plan.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/perf/counters.h"

/* With -c, BPF takes about this many samples a second on a CPU at most, and weighs them up. */
#define MAX_THINNED_RATE 10000
/* With -c the rate is unknown, so the maps are sized for this one. Like samples share an entry. */
#define ASSUMED_RATE 2000
/* Thinning can overshoot its budget this many times in the second of a burst. */
#define BURST_FACTOR 4

static int parse_events(const struct record_options *options, event_vec *events)
{
	size_t tracepoints = 0;

	vec_each(list, &options->events)
		if (events_parse("-e", *list, events))
			return -EINVAL;
	if (!options->events.len)
		vec_push(events, event_named("cpu-clock"));
	vec_each(event, events)
		tracepoints += event->class == CLASS_TRACEPOINT;
	if (!events->len || events->len > MAX_EVENTS || tracepoints > MAX_TRACEPOINTS)
		return fail(E2BIG, "-e takes from 1 to %d events, of which %d may be tracepoints",
			    MAX_EVENTS, MAX_TRACEPOINTS);
	return 0;
}

/* These events run the sampler at every hit, and it picks the hits that become samples. */
static bool is_thinned(const struct event *event)
{
	return event->class == CLASS_SOFTWARE || event->class == CLASS_TRACEPOINT;
}

int sampling_plan_check(const struct record_options *options)
{
	autovec event_vec events = {}, counters = {};

	if (parse_events(options, &events) ||
	    (options->counters &&
	     counters_parse("--counters", options->counters, MAX_COUNTERS, &counters)))
		return -EINVAL;
	if (events.len && is_thinned(events.at) && (counters.len || options->exact_counters))
		return fail(
			EINVAL,
			"counters are read at the first event's samples, so that must be a clock "
			"or a hardware event. Try -e cpu-clock,%s",
			events.at->name);
	if (options->exact_counters && options->counters && !counters.len)
		return fail(EINVAL, "--exact-counters needs counters");
	if (events.len == 1 && events.at->class == CLASS_CLOCK && options->period &&
	    (options->period < SECOND / MAX_FREQUENCY || options->period > SECOND))
		return fail(EINVAL, "-c is in nanoseconds for %s, and must be from %ld to %ld",
			    events.at->name, SECOND / MAX_FREQUENCY, SECOND);
	return 0;
}

bool sampling_plan_has_clock_first(const struct record_options *options)
{
	autovec event_vec events = {};

	return !parse_events(options, &events) && events.len && events.at->class == CLASS_CLOCK &&
	       !events.at->exclude_kernel;
}

int sampling_plan_make(const struct record_options *options, struct sampling_plan *plan)
{
	autovec event_vec events = {};

	*plan = (struct sampling_plan){ .frequency = options->frequency };
	if (parse_events(options, &events))
		return -EINVAL;
	vec_each(event, &events) {
		const char *why_not = event->class == CLASS_HARDWARE || event->precision
					      ? pmu_why_not_sampled(event)
					      : NULL;
		/*
		 * One -c cannot suit a clock and a count, so beside other events a clock keeps -F.
		 */
		bool follows_frequency =
			event->class == CLASS_CLOCK && (events.len > 1 || !options->period);

		if (why_not)
			return fail(ENOTSUP,
				    "cannot sample %s: %s. `flamelog doctor --events` lists what "
				    "can be",
				    event->name, why_not);
		vec_push(&plan->events,
			 (struct sampled_event){ *event, follows_frequency
								 ? SECOND / options->frequency
								 : options->period });
	}
	if (events.len && is_thinned(events.at))
		return 0;

	int error = counters_choose(options->counters, &plan->counters, &plan->uncounted);

	plan->exact_counters = options->exact_counters && plan->counters.len;
	return error;
}

void sampling_plan_free(struct sampling_plan *plan)
{
	vec_free(&plan->events);
	vec_free(&plan->counters);
	metadata_free(&plan->uncounted);
}

uint64_t sampling_plan_rate(const struct sampling_plan *plan)
{
	uint64_t wanted = plan->frequency;

	vec_each(sampled, &plan->events)
		if (sampled->event.class == CLASS_CLOCK)
			wanted = MAX(wanted, (SECOND + sampled->period - 1) / sampled->period);
	return wanted;
}

bool sampling_plan_can_slow(const struct sampling_plan *plan)
{
	vec_each(sampled, &plan->events)
		if (sampled->event.class == CLASS_CLOCK ||
		    (sampled->event.class == CLASS_HARDWARE && !sampled->period))
			return true;
	return false;
}

uint64_t sampling_plan_configure(const struct sampling_plan *plan,
				 struct sampler_settings *settings)
{
	struct sampler_config *config = &settings->config;
	uint64_t rate = 0;

	config->counter_count = plan->counters.len;
	config->exact_counters = plan->exact_counters;
	for (size_t i = 0; i < plan->counters.len; i++) {
		config->counter_sources[i] = counter_source(&plan->counters.at[i]);
		config->measures_stints |= !config->counter_sources[i];
	}
	vec_each(sampled, &plan->events) {
		const struct event *event = &sampled->event;
		uint32_t budget = sampled->period ? MAX_THINNED_RATE : plan->frequency;

		if (event->class == CLASS_TRACEPOINT)
			config->tracepoint_events[settings->tracepoint_count++] =
				config->event_count;
		config->events[config->event_count++] = (struct event_config){
			.period = sampled->period ?: 1,
			.budget = is_thinned(event) ? budget : 0,
			.syscall = event->config,
			.is_one_syscall = event->is_one_syscall,
			.is_hardware = event->class == CLASS_HARDWARE,
			.is_precise = event->precision > 0,
		};
		settings->has_perf_events |= event->class != CLASS_TRACEPOINT;
		config->has_tracepoints |= event->class == CLASS_TRACEPOINT;
		config->has_thinning |= is_thinned(event);
		config->has_precise |= event->precision > 0;
		rate += event->class == CLASS_CLOCK ? SECOND / MAX(sampled->period, 1)
			: sampled->period	    ? ASSUMED_RATE
			: is_thinned(event)	    ? BURST_FACTOR * plan->frequency
						    : plan->frequency;
	}
	return rate;
}

void sampling_plan_describe(const struct sampling_plan *plan, size_t number,
			    struct metadata *metadata)
{
	const struct event *event = &plan->events.at[number].event;

	memcpy(metadata->event, event->name, sizeof(metadata->event));
	snprintf(metadata->unit, sizeof(metadata->unit),
		 event->class == CLASS_CLOCK ? UNIT_OF_TIME : "events");
	for (size_t i = 0; i < plan->events.len && plan->events.len > 1; i++)
		memcpy(vec_grow_to(&metadata->events, i)->text, plan->events.at[i].event.name,
		       EVENT_NAME_SIZE);
	if (number)
		return;
	metadata->exact_counters = plan->counters.len;
	for (size_t i = 0; i < plan->counters.len; i++)
		memcpy(vec_grow_to(&metadata->counters, i)->name, plan->counters.at[i].name,
		       EVENT_NAME_SIZE);
	vec_each(counter, &plan->uncounted.uncounted)
		vec_push(&metadata->uncounted, *counter);
}
