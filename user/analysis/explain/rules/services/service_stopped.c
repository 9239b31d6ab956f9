/* A service that had run steadily took next to no CPU time. */
#include "analysis/explain/rules/rule.h"

const struct rule service_stopped_rule = {
	.cause = "service-stopped",
	.title = "Nothing ran",
	.signal = SIGNAL_NONE,
	.shape = SHAPE_STOPPED,
	.is_fall = true,
	.severity = 3,
	.inference = "It had ended, got no requests, or was held up. Samples cannot tell which.",
	.advice = "Read its log, and that of whatever sends it work.",
	.command = "report --time wall --idle",
};
