/* A service took more CPU time for the same mix of code. */
#include "analysis/explain/rules/rule.h"

const struct rule more_load_rule = {
	.cause = "more-load",
	.title = "More of the usual work",
	.signal = SIGNAL_NONE,
	.shape = SHAPE_SAME_MIX,
	.severity = 1,
	.clues = { &clue_cpu_pressure },
	.inference = "Its mix of code stayed the same, so it had more requests or larger ones, or "
		     "the CPUs ran slower.",
	.advice = "Compare its traffic with the usual, and see if other services rose too.",
	.command = "report --children",
};
