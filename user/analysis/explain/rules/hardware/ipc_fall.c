/* The host as a whole completed fewer instructions per cycle. */
#include "analysis/explain/rules/rule.h"

const struct rule ipc_fall_rule = {
	.cause = "ipc-fall",
	.title = "Fall in IPC",
	.signal = SIGNAL_VITAL_RATIO,
	.vital = { VITAL_CPU_COUNTER, "*/instructions" },
	.divisor = { VITAL_CPU_COUNTER, "*/cycles" },
	/* Below half a core's worth of cycles, the ratio is mostly noise. */
	.least_divisor = 5e8,
	.unit = "instructions a cycle",
	.is_fall = true,
	.least_change = 0.2,
	.least_seconds = 10,
	.severity = 2,
	.follows = "*-storm *-contention *-faults *-load user-* compaction reclaim",
	.clues = { &clue_cache_misses },
	.inference = "The CPUs stalled more, most often because a neighbour took the cache or the "
		     "memory bandwidth.",
	.advice = "Find the process with the most cache misses, and move it or limit its cache.",
	.command = "stat --by process",
};
