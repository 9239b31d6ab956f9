/* Runs a command once, with counters on it and its descendants. It needs no BPF. */
#pragma once

#include "record/perf/pmu.h"

#define MAX_COMMAND_COUNTERS 16

struct command_counts {
	int exit_status;
	bool was_interrupted;
	int64_t elapsed_ns, user_ns, system_ns;
	struct perf_reading counters[MAX_COMMAND_COUNTERS];
};

/*
 * The counters of that list, or the defaults for NULL, less those that this host
 * cannot count. Those go into the metadata with their reasons. Logs errors.
 */
int command_counters_choose(const char *list, event_vec *counters, struct metadata *metadata);

/* Logs errors. The exit status is set either way. */
int command_count(char **command, const event_vec *counters, struct command_counts *counts);
