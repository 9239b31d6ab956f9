/*
 * Turns -e, -F, -c and --counters into a plan: which events are sampled or counted, and how often.
 */
#pragma once

#include "record/kernel/sampler.h"
#include "record/options.h"
#include "record/perf/events.h"

struct sampled_event {
	struct event event;
	uint64_t period; /* 0 if the kernel or BPF adjusts it to the frequency */
};

struct sampling_plan {
	VEC(struct sampled_event) events;
	event_vec counters; /* they are read at the first event's samples */
	unsigned frequency;
	bool exact_counters;
	struct metadata uncounted; /* only its list of uncounted counters is used */
};

/*
 * Checks the flags, without looking at the host. Returns 0, or logs an error and returns -EINVAL.
 */
int sampling_plan_check(const struct record_options *options);

/* Whether the first event is a clock that also samples the kernel. */
bool sampling_plan_has_clock_first(const struct record_options *options);

/*
 * Makes the plan, and checks that this host can sample its events. Returns 0, or logs an error and
 * returns a negative errno. Free the plan either way.
 */
int sampling_plan_make(const struct record_options *options, struct sampling_plan *plan);
void sampling_plan_free(struct sampling_plan *plan);

/* Returns the highest frequency that any event asks for. */
uint64_t sampling_plan_rate(const struct sampling_plan *plan);

/* Whether a lower rate makes any event take fewer samples. */
bool sampling_plan_can_slow(const struct sampling_plan *plan);

/*
 * Adds the events to the sampler's settings. Returns how many samples a CPU may take in a second.
 */
uint64_t sampling_plan_configure(const struct sampling_plan *plan,
				 struct sampler_settings *settings);

/* Fills in the name, the unit and the counters in the metadata of the event with that number. */
void sampling_plan_describe(const struct sampling_plan *plan, size_t number,
			    struct metadata *metadata);
