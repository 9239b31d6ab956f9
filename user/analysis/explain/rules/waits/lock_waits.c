/* A program's threads slept on one of its own locks, or on a file's. */
#include "analysis/explain/rules/rule.h"

const struct rule lock_waits_rule = {
	.cause = "lock-waits",
	.title = "Waits for a lock",
	.signal = SIGNAL_WAITS,
	.wait_reasons = 1 << REASON_LOCK | 1 << REASON_FILE_LOCK,
	.behind = BEHIND_HOLDER,
	.unit = "threads waiting",
	.least_change = 0.5,
	.least_seconds = 3,
	.least_share = 1,
	.severity = 3,
	.clues = { &clue_context_switches },
	.inference = "The lock was held for longer than usual, or more threads wanted it.",
	.advice = "Hold the lock for less time, and never across slow work such as I/O. In a "
		  "database, look for a long transaction.",
	.command = "report --time wait",
};
