/* A program's threads were in an uninterruptible sleep that no other rule names. */
#include "analysis/explain/rules/rule.h"

const struct rule kernel_waits_rule = {
	.cause = "kernel-waits",
	.title = "Waits in the kernel",
	.signal = SIGNAL_WAITS,
	.wait_reasons = 1 << REASON_KERNEL,
	.unit = "threads waiting",
	.least_change = 0.5,
	.least_seconds = 3,
	.severity = 2,
	.inference = "Its threads slept in the kernel where no signal can wake them.",
	.advice = "See in the stacks which system call and which driver it was.",
	.command = "report --time wait",
};
