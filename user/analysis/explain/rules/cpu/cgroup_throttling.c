/* A cgroup used up its CPU quota, so the scheduler held its threads back. */
#include "analysis/explain/rules/rule.h"

const struct rule cgroup_throttling_rule = {
	.cause = "cgroup-throttling",
	.title = "CPU limit reached",
	.signal = SIGNAL_VITAL_BY_CGROUP,
	.vital = { VITAL_CGROUP_THROTTLED_TIME, "*" },
	.unit = "cores held back",
	.least_change = 0.1,
	.severity = 3,
	.clues = { &clue_cpu_pressure },
	.inference = "Its threads were ready to run, and the cgroup's quota kept them waiting.",
	.advice = "Raise or remove the CPU limit, or give the program no more threads than the "
		  "limit has cores (GOMAXPROCS, -XX:ActiveProcessorCount).",
	.command = "stat --by cgroup",
};
