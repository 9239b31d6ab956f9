/*
 * Connects the sampler to the kernel's events. It opens the plan's perf events and counters on each
 * CPU, attaches the tracepoints, and keeps up with CPUs that go offline or come online.
 */
#pragma once

#include "record/perf/pmu.h"
#include "record/perf/sampling_plan.h"

/* What one CPU's events did between two drains. All zeroes for a CPU that was offline. */
struct cpu_readings {
	struct perf_reading events[MAX_EVENTS], counters[MAX_COUNTERS];
};

typedef VEC(struct cpu_readings) cpu_readings_vec;

struct cpu_events;

/*
 * Starts sampling. The sampler and the plan must outlive the events. Returns 0, or logs an error
 * and returns a negative number.
 */
int cpu_events_start(const struct sampler *sampler, const struct sampling_plan *plan,
		     struct cpu_events **started);

/* Stops sampling and frees the events. NULL is allowed. */
void cpu_events_stop(struct cpu_events *events);

/*
 * Call it at each drain. It returns the readings since the last call, by CPU number, which the
 * caller frees. It also opens the events of CPUs that have come online, and opens all anew if the
 * budget's rate or the kernel's limit has changed the frequency.
 */
cpu_readings_vec cpu_events_refresh(struct cpu_events *events, uint64_t budget_rate);

/* Returns the period now in force for that event of the plan, or 0 if the period varies. */
uint64_t cpu_events_period(const struct cpu_events *events, size_t number);
