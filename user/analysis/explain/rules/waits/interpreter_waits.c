/* Threads waited for an interpreter's global lock, or for their runtime to end a pause. */
#include "analysis/explain/rules/rule.h"

const struct rule interpreter_waits_rule = {
	.cause = "interpreter-waits",
	.title = "Waits for the runtime",
	.signal = SIGNAL_WAITS,
	.wait_reasons = 1 << REASON_INTERPRETER_LOCK | 1 << REASON_RUNTIME_PAUSE,
	.unit = "threads waiting",
	.least_change = 0.5,
	.least_seconds = 3,
	.severity = 2,
	.inference = "The runtime let only one thread run, or stopped them all, as it does to "
		     "collect garbage.",
	.advice = "Move work that needs the CPU into more processes, or give the collector a "
		  "larger heap.",
	.command = "report --time wait",
};
