/* Much time went into softirqs. */
#include "analysis/explain/rules/rule.h"

const struct rule softirq_storm_rule = {
	.cause = "softirq-storm",
	.title = "Softirq storm",
	.kernel_functions = SOFTIRQ_FUNCTIONS,
	.least_change = 0.25,
	.least_share = 0.3,
	.severity = 2,
	.clues = { &clue_cpu_irq, &clue_cpu_softirq },
	.inference = "Packets, timers or RCU callbacks came at a high rate. The processes may "
		     "only be those that were interrupted.",
	.advice = "For packets, find their source, and spread them over CPUs with RSS or RPS.",
	.command = "report --mode kernel",
};
