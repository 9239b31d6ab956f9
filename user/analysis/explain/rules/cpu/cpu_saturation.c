/* The host had more work than CPUs. While this lasts, there is no all-clear. */
#include "analysis/explain/rules/rule.h"

const struct rule cpu_saturation_rule = {
	.cause = "cpu-saturation",
	.title = "Saturated CPUs",
	.signal = SIGNAL_SATURATION,
	.vital = { VITAL_PRESSURE, "cpu/some" },
	.unit = "of the time",
	.least_change = 0.4,
	.least_seconds = 10,
	.severity = 0.5,
	.follows = "*",
	.command = "timeline --by service",
};
