/* Each CPU's timer, with the sampler attached to it, and its counters. */
#pragma once

#include "record/counters.h"
#include "record/sampler.h"

struct counter_time {
	uint64_t enabled_ns, running_ns;
};

struct cpu_events;

/* Sampling starts here. Logs its errors. */
int cpu_events_start(const struct sampler *sampler, const counter_vec *counters, unsigned frequency,
		     struct cpu_events **started);
void cpu_events_stop(struct cpu_events *events);

/*
 * Follows CPUs that came online and a lowered limit on the sample rate, and gives
 * how long each counter ran since the last call. Call it at each drain.
 */
void cpu_events_refresh(struct cpu_events *events, struct counter_time times[MAX_COUNTERS]);

/* The time between two samples of a CPU. */
uint64_t cpu_events_period(const struct cpu_events *events);
