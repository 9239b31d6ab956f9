/* The clock frequency of the busy CPUs fell. */
#include "analysis/explain/rules/rule.h"

const struct rule frequency_drop_rule = {
	.cause = "frequency-drop",
	.title = "Frequency drop",
	.signal = SIGNAL_VITAL_WHILE_BUSY,
	.vital = { VITAL_FREQUENCY, "*" },
	.unit = "MHz",
	.is_fall = true,
	.least_change = 400,
	.least_seconds = 10,
	.severity = 2,
	.follows = "thermal-throttling",
	.inference = "Busy CPUs ran slower. The same work then takes more time.",
	.advice = "Check the governor, power caps and the power supplies.",
	.command = "timeline --metric frequency.current",
};
