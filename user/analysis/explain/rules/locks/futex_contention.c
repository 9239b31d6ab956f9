/* The kernel spun for a lock below a futex call, which is the lock of a hash bucket. */
#include "analysis/explain/rules/rule.h"

const struct rule futex_contention_rule = {
	.cause = "futex-contention",
	.title = "Contention on a futex bucket",
	.kernel_functions = FUTEX_FUNCTIONS,
	.spin_kinds = KERNEL_SPINLOCK_KINDS,
	.least_change = 0.08,
	.least_share = 0.08,
	.severity = 3,
	.clues = { &clue_cpu_sys, &clue_context_switches },
	.inference = "Many threads used one futex, or futexes that share a hash bucket.",
	.advice = "Split the program's lock or condition variable, or run fewer threads on it.",
	.command = "locks",
};
