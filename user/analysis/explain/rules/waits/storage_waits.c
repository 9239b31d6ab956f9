/* A program's threads waited for a disk or a file server. */
#include "analysis/explain/rules/rule.h"

const struct rule storage_waits_rule = {
	.cause = "storage-waits",
	.title = "Waits for storage",
	.signal = SIGNAL_WAITS,
	.wait_reasons = 1 << REASON_DISK | 1 << REASON_REMOTE_FILE,
	.behind = BEHIND_DISK_USER,
	.unit = "threads waiting",
	.least_change = 0.4,
	.least_seconds = 3,
	.least_share = 1,
	.severity = 3,
	.clues = { &clue_io_pressure },
	.inference = "The storage answered more slowly than usual, or was asked for more.",
	.advice = "Check the device's latency and any limit on its I/O, and what else uses it.",
	.command = "report --time wait",
};
