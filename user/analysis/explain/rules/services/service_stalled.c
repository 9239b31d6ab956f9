/* A service's CPU time fell while its threads slept in a function in which they seldom do. */
#include "analysis/explain/rules/rule.h"

const struct rule service_stalled_rule = {
	.cause = "service-stalled",
	.title = "Asleep in one place",
	.signal = SIGNAL_NONE,
	.shape = SHAPE_STALLED,
	.is_fall = true,
	.severity = 3,
	.inference =
		"A pause, a timeout or a child held up its work. If that function only fetches "
		"new work, then none came.",
	.advice = "See what that function waits for, and why that is late.",
	.command = "report --time wall --idle",
};
