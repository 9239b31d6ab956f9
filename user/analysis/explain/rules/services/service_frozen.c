/* A service's CPU time fell while its threads were stopped. */
#include "analysis/explain/rules/rule.h"

const struct rule service_frozen_rule = {
	.cause = "service-frozen",
	.title = "Stopped or frozen",
	.signal = SIGNAL_NONE,
	.shape = SHAPE_FROZEN,
	.is_fall = true,
	.severity = 3,
	.inference = "A signal, a debugger or its cgroup's freezer held its threads.",
	.advice = "Find who paused it, such as a person, a dump or a snapshot.",
	.command = "report --time wall --idle",
};
