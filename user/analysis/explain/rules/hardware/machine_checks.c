/* The CPUs took machine-check interrupts. The kernel's regular polls do not count. */
#include "analysis/explain/rules/rule.h"

const struct rule machine_checks_rule = {
	.cause = "machine-checks",
	.title = "Machine-check storm",
	.signal = SIGNAL_VITAL_SUM,
	.vital = { VITAL_MACHINE_CHECKS, "*/exceptions */corrected */deferred" },
	.unit = "interrupts/s",
	.least_change = 1,
	.severity = 4,
	.clues = { &clue_cpu_irq, &clue_memory_errors },
	.inference = "Hardware is reporting errors, most often a failing memory module.",
	.advice = "Read rasdaemon's or the BMC's log, drain the host, and replace the part.",
	.command = "stat --vitals --by cpu",
};
