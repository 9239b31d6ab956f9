/* Threads spun for a kernel mutex or rwsem, as they do while its holder is running. */
#include "analysis/explain/rules/rule.h"

const struct rule mutex_contention_rule = {
	.cause = "mutex-contention",
	.title = "Contention on a kernel mutex or rwsem",
	.spin_kinds = 1 << SPIN_MUTEX | 1 << SPIN_RWSEM,
	.least_change = 0.08,
	.least_share = 0.08,
	.severity = 3,
	.clues = { &clue_cpu_sys, &clue_context_switches },
	.inference = "Threads spun while the lock's holder ran. Others may have slept on it, "
		     "which only `record --locks` shows (from Linux 5.19).",
	.advice = "Spread the work over more files, pipes or processes, or run it on fewer "
		  "threads.",
	.command = "locks",
};
