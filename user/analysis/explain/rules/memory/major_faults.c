/* Much time went into faults that fetch their page from a file or from swap. */
#include "analysis/explain/rules/rule.h"

const struct rule major_faults_rule = {
	.cause = "major-faults",
	.title = "Pages read in from files or swap",
	.kernel_functions = "filemap_fault do_swap_page",
	.least_change = 0.2,
	.least_share = 0.35,
	.severity = 2,
	.clues = { &clue_cpu_sys, &clue_major_faults, &clue_memory_pressure, &clue_swapped_out },
	.inference = "Its pages were touched for the first time, or had been pushed out of memory.",
	.advice = "If it goes on, give it or its cgroup more memory, or find what has taken the "
		  "memory.",
	.command = "report --time wall",
};
