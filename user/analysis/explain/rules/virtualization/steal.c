/* This host is a virtual machine, and its hypervisor withheld CPU time. */
#include "analysis/explain/rules/rule.h"

const struct rule steal_rule = {
	.cause = "steal",
	.title = "Steal time",
	.signal = SIGNAL_VITAL_SUM,
	.vital = { VITAL_CPU_STEAL, "*" },
	.least_change = 0.25,
	.least_seconds = 3,
	.severity = 2,
	.clues = { &clue_cpu_pressure },
	.inference = "The hypervisor ran something else while this machine wanted its CPUs. The "
		     "processes here suffered it, and did not cause it.",
	.advice =
		"Check the hypervisor's load and the instance's CPU credits, or move the machine.",
	.command = "timeline --metric cpu.steal --by cpu",
};
