/* A program's threads slept on a kernel mutex or rwsem, such as mmap_lock or an inode's. */
#include "analysis/explain/rules/rule.h"

const struct rule kernel_lock_waits_rule = {
	.cause = "kernel-lock-waits",
	.title = "Waits for a kernel lock",
	.signal = SIGNAL_WAITS,
	.wait_reasons = 1 << REASON_KERNEL_LOCK,
	.unit = "threads waiting",
	.least_change = 0.5,
	.least_seconds = 3,
	.severity = 3,
	.clues = { &clue_cpu_sys, &clue_context_switches },
	.inference = "Its system calls or page faults queued for one object in the kernel, such as "
		     "a file or the address space.",
	.advice = "Spread the work over more files or processes, or run it on fewer threads.",
	.command = "report --time wait",
};
