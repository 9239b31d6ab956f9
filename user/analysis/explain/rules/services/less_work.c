/* A service that had run steadily took far less CPU time from one moment on. */
#include "analysis/explain/rules/rule.h"

const struct rule less_work_rule = {
	.cause = "less-work",
	.title = "Less CPU time",
	.signal = SIGNAL_SERVICE,
	.is_fall = true,
	.least_change = 0.02,
	.least_ratio = 0.7,
	.least_seconds = 6,
	.severity = 0.5,
	.follows = "*",
	.command = "report --time wall",
};
