/* User time rose. This is the fallback for a rise that is not in any one function. */
#include "analysis/explain/rules/rule.h"

const struct rule user_load_rule = {
	.cause = "user-load",
	.title = "More time in user code",
	.mode = MODE_USER,
	.least_change = 0.4,
	.least_seconds = 3,
	.least_share = 0.5,
	.severity = 1,
	.clues = { &clue_cpu_usr, &clue_cpu_pressure },
	.command = "report --children",
};
