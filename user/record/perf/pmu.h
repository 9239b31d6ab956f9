/*
 * Opens and reads perf events, and probes whether they really work on this host's PMU. A hybrid CPU
 * has one PMU for each kind of core.
 */
#pragma once

#include "record/perf/events.h"

/* What read() gives for an event that is opened here. */
struct perf_reading {
	uint64_t count, enabled_ns, running_ns;
};

/* What an event is opened on. */
struct perf_target {
	pid_t pid;    /* -1 for all tasks, 0 for this one */
	int cpu;      /* -1 for any CPU */
	int leader;   /* the descriptor of the leader of a group to join, or -1 */
	uint32_t pmu; /* one of pmu_core_types(), or 0 */
};

#define ALL_TASKS_ON(number) ((struct perf_target){ .pid = -1, .cpu = (int)(number), .leader = -1 })

/* Returns the attributes with which the event is counted. For sampling, the caller adds more. */
struct perf_event_attr perf_attributes(const struct event *event);

/* Returns a descriptor or a negative errno. */
int perf_open(struct perf_event_attr attributes, struct perf_target target);

/* Returns all zeroes if the event cannot be read. */
struct perf_reading perf_read(int fd);

/* Scales a count up, to make up for the time in which multiplexing kept the event off the PMU. */
static inline uint64_t perf_scaled(uint64_t count, struct perf_reading reading)
{
	return reading.running_ns
		       ? (unsigned __int128)count * reading.enabled_ns / reading.running_ns
		       : count;
}

/*
 * On a hybrid CPU, returns the perf type of each CPU's PMU, by CPU number. Otherwise the array is
 * empty. The caller frees it. `root` goes before /sys, and is "" except in tests.
 */
u32_vec pmu_core_types(const char *root);

/* Tries the event out. Returns NULL if it counts here, or else a clause that says why not. */
const char *pmu_why_not_counted(const struct event *event);

/* The same for sampling. */
const char *pmu_why_not_sampled(const struct event *event);
