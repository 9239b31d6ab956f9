/* Kernel time rose. This is the fallback for what no more specific rule accounts for. */
#include "analysis/explain/rules/rule.h"

const struct rule kernel_load_rule = {
	.cause = "kernel-load",
	.title = "More time in the kernel",
	.mode = MODE_KERNEL,
	.least_change = 0.4,
	.least_share = 0.5,
	.severity = 1.5,
	.clues = { &clue_cpu_sys, &clue_cpu_irq, &clue_cpu_softirq },
	.command = "report --mode kernel",
};
