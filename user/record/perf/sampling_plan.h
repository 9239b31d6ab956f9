/* Which events a recording samples and counts, and how often. */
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
	event_vec counters; /* read at the first event's samples */
	unsigned frequency;
	bool exact_counters;
	struct metadata uncounted; /* holds only that */
};

/* Checks the flags that need no look at the host. Logs errors. */
int sampling_plan_check(const struct record_options *options);

/* Whether the first event's samples weigh all the CPU time. */
bool sampling_plan_has_clock_first(const struct record_options *options);

/* Logs errors. Free the plan either way. */
int sampling_plan_make(const struct record_options *options, struct sampling_plan *plan);
void sampling_plan_free(struct sampling_plan *plan);

/* The highest frequency that any event asks for. */
uint64_t sampling_plan_rate(const struct sampling_plan *plan);

/* Whether a lower rate makes any event take fewer samples. */
bool sampling_plan_can_slow(const struct sampling_plan *plan);

/* Tells BPF about the events. Returns how many samples a CPU may take in a second. */
uint64_t sampling_plan_configure(const struct sampling_plan *plan,
				 struct sampler_settings *settings);

/* Adds what the plan says of one event to that event's metadata. */
void sampling_plan_describe(const struct sampling_plan *plan, size_t number,
			    struct metadata *metadata);
