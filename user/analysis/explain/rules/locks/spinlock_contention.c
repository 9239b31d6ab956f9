/* The kernel spun for a spinlock or an rwlock, anywhere. */
#include "analysis/explain/rules/rule.h"

const struct rule spinlock_contention_rule = {
	.cause = "spinlock-contention",
	.title = "Spinlock contention",
	.spin_kinds = KERNEL_SPINLOCK_KINDS,
	.least_change = 0.08,
	.least_share = 0.08,
	.severity = 3,
	.clues = { &clue_cpu_sys, &clue_cpu_steal },
	.inference = "Several CPUs wanted one kernel lock at once. Samples show who waited, not "
		     "who held it.",
	.advice = "Spread the work over more files, sockets or processes, or run it on fewer "
		  "threads.",
	.command = "locks",
};
