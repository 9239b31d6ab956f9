/* Each CPU's perf events, with the sampler attached to them, its counters, and the tracepoints. */
#pragma once

#include "record/perf/pmu.h"
#include "record/perf/sampling_plan.h"

/* What one CPU's events did between two drains. All zeroes for a CPU that was offline. */
struct cpu_readings {
	struct perf_reading events[MAX_EVENTS], counters[MAX_COUNTERS];
};

typedef VEC(struct cpu_readings) cpu_readings_vec;

struct cpu_events;

/* Sampling starts here. Logs its errors. */
int cpu_events_start(const struct sampler *sampler, const struct sampling_plan *plan,
		     struct cpu_events **started);
void cpu_events_stop(struct cpu_events *events);

/*
 * Follows CPUs that came online and the limits on the sample rate, and gives
 * the readings by CPU number. Call it at each drain.
 */
cpu_readings_vec cpu_events_refresh(struct cpu_events *events, uint64_t budget_rate);

/* The usual weight of a sample of that event, or 0 if it varies. */
uint64_t cpu_events_period(const struct cpu_events *events, size_t number);
