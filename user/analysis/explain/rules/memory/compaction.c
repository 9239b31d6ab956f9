/* The kernel moved pages about to make large free blocks, in a thread or in kcompactd. */
#include "analysis/explain/rules/rule.h"

const struct rule compaction_rule = {
	.cause = "compaction",
	.title = "Memory compaction",
	.kernel_functions = "compact_zone try_to_compact_pages kcompactd",
	.least_change = 0.2,
	.least_share = 0.2,
	.severity = 3,
	.follows = "huge-page-faults",
	.clues = { &clue_cpu_sys, &clue_free, &clue_free_in_huge_blocks, &clue_memory_pressure,
		   &clue_compaction_stalls, &clue_direct_reclaim },
	.inference = "The kernel moved pages to make large free blocks.",
	.advice = "Keep more memory free, reserve huge pages at boot, or lower "
		  "vm.compaction_proactiveness.",
	.command = "report --mode kernel",
};
