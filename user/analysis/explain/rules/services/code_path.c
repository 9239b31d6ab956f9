/* One function and its callees took a larger share of their service's CPU time. */
#include "analysis/explain/rules/rule.h"

const struct rule code_path_rule = {
	.cause = "code-path",
	.title = "More time in one code path",
	.signal = SIGNAL_MIX,
	.shape = SHAPE_ONE_PATH,
	.least_change = 0.2,
	.least_lasting = 0.03,
	.lasting_seconds = 8,
	.least_ratio = 0.35,
	.least_seconds = 3,
	.severity = 1.5,
	.clues = { &clue_cpu_pressure },
	.inference = "That code was called more often, or took longer each time. Samples cannot "
		     "tell which.",
	.advice = "Check what changed for that code: a release, its data, or one costly request.",
	.command = "report --children",
};
