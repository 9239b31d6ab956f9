/* KVM mapped memory that a guest had touched. */
#include "analysis/explain/rules/rule.h"

const struct rule nested_page_faults_rule = {
	.cause = "nested-page-faults",
	.title = "KVM nested page faults",
	.kernel_functions = NESTED_FAULT_FUNCTIONS,
	.least_change = 0.2,
	.least_share = 0.2,
	.severity = 3,
	.clues = { &clue_cpu_sys, &clue_cpu_guest, &clue_free, &clue_huge_fallbacks },
	.inference = "A guest touched memory that the host had not mapped: it was starting, being "
		     "migrated or ballooned, or its pages had been moved.",
	.advice = "Preallocate the guest's memory on hugetlbfs, and turn off "
		  "kernel.numa_balancing and KSM for it.",
	.command = "report --mode kernel",
};
