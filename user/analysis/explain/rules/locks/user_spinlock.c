/* A program spun for a lock of its own. core/stack_traits.c lists the functions that do so. */
#include "analysis/explain/rules/rule.h"

const struct rule user_spinlock_rule = {
	.cause = "user-spinlock",
	.title = "User-space spinlock",
	.spin_kinds = 1 << SPIN_USER,
	.least_change = 0.15,
	.least_share = 0.15,
	.severity = 3,
	.clues = { &clue_cpu_usr, &clue_cpu_steal, &clue_cpu_pressure },
	.inference = "By its name the function spins for a lock. That gets worse when the holder "
		     "is preempted or throttled.",
	.advice = "Use a mutex that sleeps, shorten the work under the lock, or run no more "
		  "threads than CPUs.",
	.command = "locks",
};
