/* The CPUs counted thermal throttling events. */
#include "analysis/explain/rules/rule.h"

const struct rule thermal_throttling_rule = {
	.cause = "thermal-throttling",
	.title = "Thermal throttling",
	.signal = SIGNAL_VITAL_SUM,
	.vital = { VITAL_THERMAL_THROTTLES, "*" },
	.unit = "events/s",
	.least_change = 0.2,
	.severity = 3,
	.inference = "The CPUs were too hot, and slowed down. The same work then takes more time.",
	.advice = "Check the fans, the airflow and the inlet temperature.",
	.command = "stat --vitals --by cpu",
};
