/* The kernel's EDAC drivers counted memory errors that ECC had corrected. */
#include "analysis/explain/rules/rule.h"

const struct rule memory_errors_rule = {
	.cause = "memory-errors",
	.title = "Corrected memory errors",
	.signal = SIGNAL_VITAL_SUM,
	.vital = { VITAL_EDAC_CORRECTED, "*" },
	.unit = "errors/s",
	.least_change = 1,
	.severity = 4,
	.follows = "machine-checks",
	.inference = "A memory module is failing.",
	.advice = "Drain the host, and replace the module that EDAC names.",
	.command = "stat --vitals",
};
