/* KVM kept idle virtual CPUs polling for a wake-up, which costs the host CPU time. */
#include "analysis/explain/rules/rule.h"

const struct rule halt_polling_rule = {
	.cause = "halt-polling",
	.title = "KVM halt polling",
	.kernel_functions = "kvm_vcpu_halt kvm_vcpu_block",
	.least_change = 0.3,
	.least_share = 0.3,
	.severity = 2,
	.clues = { &clue_cpu_sys, &clue_cpu_guest },
	.inference = "Idle vCPUs woke so often that KVM polled instead of letting them sleep.",
	.advice = "Lower /sys/module/kvm/parameters/halt_poll_ns, unless the guests' wake-up "
		  "latency matters more than the CPU time.",
	.command = "stat --by vm",
};
