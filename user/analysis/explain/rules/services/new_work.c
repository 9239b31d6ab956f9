/* A service that had hardly run took CPU time. */
#include "analysis/explain/rules/rule.h"

const struct rule new_work_rule = {
	.cause = "new-work",
	.title = "New work",
	.signal = SIGNAL_NONE,
	.shape = SHAPE_NEW,
	.severity = 1,
	.clues = { &clue_cpu_pressure },
	.command = "report --children",
};
