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
	.inference = "System calls were more frequent or slower. Samples cannot tell which.",
	.advice = "Look for a busy loop, or for small reads and writes that could be batched. "
		  "`record -e syscalls:sys_enter_NAME` counts the calls.",
	.command = "flame -o episode.svg",
};
