/*
 * Page faults had to find and clear transparent huge pages. Any compaction, reclaim or spinning
 * below such a fault counts too, so this rule comes before those in the table.
 */
#include "analysis/explain/rules/rule.h"

const struct rule huge_page_faults_rule = {
	.cause = "huge-page-faults",
	.title = "Huge-page faults",
	.kernel_functions = "do_huge_pmd_* __do_huge_pmd_*",
	.least_change = 0.2,
	.least_share = 0.15,
	.severity = 3,
	.clues = { &clue_cpu_sys, &clue_free, &clue_free_in_huge_blocks, &clue_memory_pressure,
		   &clue_compaction_stalls, &clue_direct_reclaim, &clue_huge_faults,
		   &clue_huge_fallbacks },
	.inference = "Threads touched memory that is backed by transparent huge pages, and each "
		     "fault had to find and clear one.",
	.advice = "Back virtual machines and other large programs with hugetlbfs pages reserved "
		  "at boot. Otherwise set /sys/kernel/mm/transparent_hugepage/defrag to defer, "
		  "and keep more memory free (vm.watermark_scale_factor).",
	.command = "flame -o episode.svg --mode kernel",
};
