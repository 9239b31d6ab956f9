/* The self time of one user-space function rose. */
#include "analysis/explain/rules/rule.h"

const struct rule user_hotspot_rule = {
	.cause = "user-hotspot",
	.title = "User-space hotspot",
	.mode = MODE_USER,
	.is_for_each_function = true,
	.least_change = 0.3,
	.least_seconds = 3,
	.least_share = 0.25,
	.severity = 1,
	.clues = { &clue_cpu_usr, &clue_cpu_pressure },
	.inference =
		"One function was called more often, or took longer. Samples cannot tell which.",
	.advice = "Check what changed at that time: a release, a job, or one costly request.",
	.command = "report --lines",
};
