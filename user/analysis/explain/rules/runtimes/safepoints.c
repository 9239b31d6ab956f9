/* A JVM's time went into stopping its threads for something other than a collection. */
#include "analysis/explain/rules/rule.h"

const struct rule safepoints_rule = {
	.cause = "safepoints",
	.title = "Safepoints",
	.signal = SIGNAL_NONE,
	.user_functions =
		"VMThread::inner_execute VMThread::evaluate_operation SafepointSynchronize::*",
	.is_exclusive = true,
	.severity = 2,
	.inference = "The JVM stopped its threads again and again, as for thread dumps or "
		     "redefined classes.",
	.advice = "The stacks name the operation. Find the agent or the tool that asks for it.",
	.command = "report --children",
};
