#include "analysis/explain/rules/table.h"

/*
 * Every rule has one row here. RULE(steal) stands for `const struct rule steal_rule`, which
 * virtualization/steal.c defines. The order matters: when two rules describe the same episode,
 * the earlier one is reported as its cause. So a specific rule goes above a general one.
 */
#define EACH_RULE(RULE)           \
	RULE(cgroup_throttling)   \
	RULE(quota_waits)         \
	RULE(garbage_collection)  \
	RULE(jit_compilation)     \
	RULE(safepoints)          \
	RULE(huge_page_faults)    \
	RULE(compaction)          \
	RULE(reclaim)             \
	RULE(nested_page_faults)  \
	RULE(halt_polling)        \
	RULE(fork_storm)          \
	RULE(major_faults)        \
	RULE(page_fault_storm)    \
	RULE(futex_contention)    \
	RULE(spinlock_contention) \
	RULE(mutex_contention)    \
	RULE(more_load)           \
	RULE(interrupts_off)      \
	RULE(user_spinlock)       \
	RULE(softirq_storm)       \
	RULE(memory_waits)        \
	RULE(storage_waits)       \
	RULE(kernel_lock_waits)   \
	RULE(lock_waits)          \
	RULE(service_frozen)      \
	RULE(service_stalled)     \
	RULE(service_stopped)     \
	RULE(system_call_storm)   \
	RULE(kernel_load)         \
	RULE(guest_load)          \
	RULE(user_hotspot)        \
	RULE(new_work)            \
	RULE(code_path)           \
	RULE(user_load)           \
	RULE(service_load)        \
	RULE(steal)               \
	RULE(kernel_waits)        \
	RULE(interpreter_waits)   \
	RULE(run_queue_waits)     \
	RULE(peer_waits)          \
	RULE(less_work)           \
	RULE(cpu_saturation)      \
	RULE(machine_checks)      \
	RULE(memory_errors)       \
	RULE(thermal_throttling)  \
	RULE(frequency_drop)      \
	RULE(ipc_fall)

#define DECLARE(name) extern const struct rule name##_rule;
#define POINT_AT(name) &name##_rule,

EACH_RULE(DECLARE)

const struct rule *const rules[] = { EACH_RULE(POINT_AT) };
const size_t rule_count = ARRAY_SIZE(rules);

_Static_assert(ARRAY_SIZE(rules) <= MAX_RULES, "a set of rules must fit in the bits of one word");

size_t rule_number(const struct rule *rule)
{
	size_t number = 0;

	while (rules[number] != rule)
		number++;
	return number;
}

const struct rule *rule_with_signal(enum signal_kind signal)
{
	size_t number = 0;

	while (rules[number]->signal != signal)
		number++;
	return rules[number];
}
