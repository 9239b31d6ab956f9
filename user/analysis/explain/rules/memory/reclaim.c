/* The kernel freed pages for the host, for a NUMA node or for a cgroup. */
#include "analysis/explain/rules/rule.h"

const struct rule reclaim_rule = {
	.cause = "reclaim",
	.title = "Memory reclaim",
	.kernel_functions =
		"try_to_free_pages try_to_free_mem_cgroup_pages balance_pgdat node_reclaim",
	.least_change = 0.2,
	.least_share = 0.2,
	.severity = 3,
	.follows = "huge-page-faults compaction",
	.clues = { &clue_cpu_sys, &clue_free, &clue_free_in_huge_blocks, &clue_memory_pressure,
		   &clue_direct_reclaim, &clue_background_reclaim, &clue_swapped_out },
	.inference = "The host, a NUMA node or a cgroup was short of memory.",
	.advice = "Raise the memory limit or move work away. On NUMA hosts, check that "
		  "vm.zone_reclaim_mode is 0.",
	.command = "report --mode kernel",
};
