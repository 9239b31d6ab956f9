/*
 * A timer cannot fire while interrupts are off, so its samples pile up at the place where they are
 * turned on again.
 */
#include "analysis/explain/rules/rule.h"

const struct rule interrupts_off_rule = {
	.cause = "interrupts-off",
	.title = "Time with interrupts off",
	.spin_kinds = 1 << SPIN_INTERRUPTS_OFF,
	.least_change = 0.25,
	.least_share = 0.4,
	.severity = 2,
	.clues = { &clue_cpu_sys, &clue_context_switches },
	.inference = "This is spinning for a lock or work under it. The timer cannot tell which.",
	.advice = "To see inside, record with --locks=auto (from Linux 5.19), or on x86-64 with -e "
		  "cpu-clock,cycles.",
	.command = "locks",
};
