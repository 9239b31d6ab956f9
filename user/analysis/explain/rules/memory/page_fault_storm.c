/* Much time went into page faults, and into the calls that map and unmap memory. */
#include "analysis/explain/rules/rule.h"

const struct rule page_fault_storm_rule = {
	.cause = "page-fault-storm",
	.title = "Page-fault and mmap storm",
	.kernel_functions = FAULT_FUNCTIONS " *_sys_mmap *_sys_munmap *_sys_mremap *_sys_mprotect "
					    "*_sys_madvise *_sys_brk vm_mmap_pgoff",
	.least_change = 0.25,
	.least_share = 0.35,
	.severity = 2,
	.clues = { &clue_cpu_sys, &clue_page_faults, &clue_free, &clue_major_faults },
	.inference = "Memory was touched for the first time, or given back and taken again.",
	.advice = "Reuse buffers, or have the allocator keep memory (MALLOC_MMAP_THRESHOLD_ and "
		  "MALLOC_TRIM_THRESHOLD_ for glibc).",
	.command = "flame -o episode.svg --mode kernel",
};
