/* A service's CPU time rose. A change keeps this name only if no other rule labels it. */
#include "analysis/explain/rules/rule.h"

extern const struct rule less_work_rule;

const struct rule service_load_rule = {
	.cause = "service-load",
	.title = "More CPU time",
	.signal = SIGNAL_SERVICE,
	.least_change = 0.2,
	.least_lasting = 0.06,
	.least_seconds = 3,
	.fall = &less_work_rule,
	.severity = 1,
	.clues = { &clue_cpu_pressure },
	.command = "report --children",
};
