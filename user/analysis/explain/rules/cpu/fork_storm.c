/* Much time went into fork, exec, exit and wait. */
#include "analysis/explain/rules/rule.h"

const struct rule fork_storm_rule = {
	.cause = "fork-storm",
	.title = "Fork storm",
	.kernel_functions = "kernel_clone do_exit do_execveat_common bprm_execve kernel_wait4",
	.least_change = 0.15,
	.least_share = 0.15,
	.telling_threads = 5,
	.blames_forker = true,
	.severity = 2,
	.clues = { &clue_cpu_sys, &clue_page_faults, &clue_context_switches },
	.inference = "Processes or threads were started and ended at a high rate.",
	.advice = "Look for a shell loop, a probe or a service that keeps crashing. Keep workers "
		  "alive, and cap the cgroup with pids.max.",
	.command = "report --sort comm",
};
