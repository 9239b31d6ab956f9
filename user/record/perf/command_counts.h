/* Runs a command with counters on it and its descendants, as `perf stat` does. It needs no BPF. */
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
 * Appends the counters in the list, or the default ones for NULL. Those that this host cannot count
 * go into metadata->uncounted instead, with the reason. Returns 0, or logs what is wrong with the
 * list and returns a negative errno.
 */
int command_counters_choose(const char *list, event_vec *counters, struct metadata *metadata);

/*
 * Runs the command to its end, and fills in *counts. If it cannot be started, this logs an error
 * and returns a negative errno, and the exit status is the one that a shell would give.
 */
int command_count(char **command, const event_vec *counters, struct command_counts *counts);
