/* A program's threads were held back by their cgroup's quota. */
#include "analysis/explain/rules/rule.h"

const struct rule quota_waits_rule = {
	.cause = "quota-waits",
	.title = "Waits for CPU quota",
	.signal = SIGNAL_WAITS,
	.wait_reasons = 1 << REASON_QUOTA,
	.behind = BEHIND_QUOTA,
	.unit = "threads waiting",
	.least_change = 0.3,
	.least_seconds = 3,
	.severity = 3,
	.follows = "cgroup-throttling",
	.clues = { &clue_cpu_pressure },
	.inference = "Its threads were ready to run, and the cgroup's quota kept them waiting.",
	.advice = "Raise or remove the CPU limit, or give the program no more threads than the "
		  "limit has cores.",
	.command = "report --time wait",
};
