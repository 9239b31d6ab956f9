/* Much time went into system calls that no more specific rule accounts for. */
#include "analysis/explain/rules/rule.h"

const struct rule system_call_storm_rule = {
	.cause = "system-call-storm",
	.title = "System-call storm",
	.kernel_functions = SYSTEM_CALL_FUNCTIONS,
	.least_change = 0.3,
	.least_share = 0.4,
	.severity = 2,
	.clues = { &clue_cpu_sys, &clue_context_switches },
	.inference =
		"System calls were more frequent, larger or slower. Samples cannot tell which.",
	.advice = "`record -e syscalls:sys_enter_NAME` counts the calls. If they are many, look "
		  "for a busy loop or batch them. If they move much data, limit or move that work.",
	.command = "flame -o episode.svg",
};
