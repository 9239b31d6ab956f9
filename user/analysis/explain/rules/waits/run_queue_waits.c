/* A program's threads were ready to run, and had no CPU. */
#include "analysis/explain/rules/rule.h"

const struct rule run_queue_waits_rule = {
	.cause = "run-queue-waits",
	.title = "Waits for a CPU",
	.signal = SIGNAL_WAITS,
	.wait_reasons = 1 << REASON_RUN_QUEUE,
	.behind = BEHIND_CPU_USER,
	.unit = "threads waiting",
	.least_change = 0.3,
	.least_seconds = 3,
	.severity = 2,
	.follows = "cgroup-throttling steal",
	.follows_cpu_use = true,
	.clues = { &clue_cpu_pressure, &clue_cpu_usr, &clue_cpu_sys },
	.inference = "Its threads were ready to run, and other work had the CPUs.",
	.advice = "Limit or move the other work, or give this program a higher CPU weight or CPUs "
		  "of its own.",
	.command = "report --time wait",
};
