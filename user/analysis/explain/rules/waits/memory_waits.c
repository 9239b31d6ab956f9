/* A program's threads waited for pages to be read in or freed. */
#include "analysis/explain/rules/rule.h"

const struct rule memory_waits_rule = {
	.cause = "memory-waits",
	.title = "Waits for memory",
	.signal = SIGNAL_WAITS,
	.wait_reasons = 1 << REASON_PAGE_FAULT | 1 << REASON_MEMORY,
	.unit = "threads waiting",
	.least_change = 0.4,
	.least_seconds = 3,
	.severity = 3,
	.follows = "reclaim compaction major-faults",
	.clues = { &clue_memory_pressure, &clue_major_faults, &clue_swapped_out },
	.inference = "Its pages were not in memory, or none was free.",
	.advice = "Give it or its cgroup more memory, or find what has taken the memory.",
	.command = "report --time wait",
};
