/* Opens perf events, on one kind of core or several, and finds out whether they really count. */
#pragma once

#include "record/perf/events.h"

/* What read() gives for an event that is opened here. */
struct perf_reading {
	uint64_t count, enabled_ns, running_ns;
};

struct perf_target {
	pid_t pid;    /* -1 for all tasks */
	int cpu;      /* -1 for any */
	int leader;   /* of the group to join, or -1 */
	uint32_t pmu; /* one of pmu_core_types(), or 0 */
};

#define ALL_TASKS_ON(number) ((struct perf_target){ .pid = -1, .cpu = (int)(number), .leader = -1 })

struct perf_event_attr perf_attributes(const struct event *event);

/* Returns a descriptor or a negative errno. */
int perf_open(struct perf_event_attr attributes, struct perf_target target);

/* All zeroes if it cannot be read. */
struct perf_reading perf_read(int fd);

/* Scales what was counted up, for the time in which the event had no hardware. */
static inline uint64_t perf_scaled(uint64_t count, struct perf_reading reading)
{
	return reading.running_ns
		       ? (unsigned __int128)count * reading.enabled_ns / reading.running_ns
		       : count;
}

/* On a hybrid CPU, the type of each CPU's PMU, by CPU number. Otherwise it is empty. */
u32_vec pmu_core_types(const char *root);

/* NULL if the event counts here. Otherwise why not, as a clause. */
const char *pmu_why_not_counted(const struct event *event);

/* The same for sampling. */
const char *pmu_why_not_sampled(const struct event *event);
