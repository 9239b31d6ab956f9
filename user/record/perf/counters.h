/* Chooses and opens counters, which are perf events that are read but raise no samples. */
#pragma once

#include "record/perf/pmu.h"

/*
 * Appends the events in a list that may have up to `limit`, none of which may be for sampling only.
 * Returns 0, or logs an error that names the flag and returns a negative errno.
 */
int counters_parse(const char *flag, const char *list, size_t limit, event_vec *counters);

/*
 * Appends the counters in the list of --counters. For NULL it appends the default hardware
 * counters, or software ones on a host without a PMU. Those that this host cannot count go into
 * metadata->uncounted instead, with the reason. Returns what counters_parse() does.
 */
int counters_choose(const char *list, event_vec *counters, struct metadata *metadata);

/*
 * Returns which of the counts that the kernel keeps for each thread add up to this counter, as a
 * sum of enum counter_source. 0 means that it must be read from a perf event.
 */
uint8_t counter_source(const struct event *counter);

/*
 * Opens each counter, and puts its descriptor or a negative errno into `fds`. Of `settings`, only
 * `disabled`, `inherit` and `enable_on_exec` are used. Two counters that form a ratio, such as IPC,
 * are grouped, so that they count over the same time. `left_out` has a bit for each that gets -1.
 */
void counters_open(const event_vec *counters, const struct perf_event_attr *settings,
		   struct perf_target target, uint32_t left_out, int *fds);
