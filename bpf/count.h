/* Counter deltas: how far each counter moved on this CPU since they were last taken. */
#pragma once

#include "bpf/maps.h"

struct last_reading {
	__u64 counters[MAX_COUNTERS];
	__u64 switches;
	__u32 tid;
	__u32 exists;
	__u32 is_settling; /* the context-switch program is in the middle of this */
};

PER_CPU(struct last_reading, last_reading)

/* Returns whether any counter moved. */
static __always_inline bool take_deltas(struct last_reading *last, struct sample_value *value)
{
	__u32 first = bpf_get_smp_processor_id() * MAX_COUNTERS;
	__u64 moved = 0;

	for (__u32 i = 0; i < MAX_COUNTERS && i < config.counter_count; i++) {
		/* bpf_perf_event_read_value() would add little, and some kernels refuse it. */
		__s64 count = (__s64)bpf_perf_event_read(&counters, first + i);
		__s64 delta = count - (__s64)last->counters[i];

		value->counters[i] = last->exists && count >= 0 && delta > 0 ? delta : 0;
		moved |= value->counters[i];
		if (count >= 0)
			last->counters[i] = count;
	}
	last->exists = true;
	return moved;
}

/*
 * Runs at every sample of the first event, in scope or not, so that no delta spans
 * another task's sample. Returns whether other threads ran since the last one.
 */
static __always_inline bool count_since_last_sample(struct task_struct *task,
						    struct sample_value *value)
{
	struct last_reading *last = last_reading();
	__u64 switches = task->nvcsw + task->nivcsw;

	if (!last || last->is_settling)
		return false;
	take_deltas(last, value);

	bool is_mixed = last->tid != (__u32)task->pid || last->switches != switches;

	last->tid = task->pid;
	last->switches = switches;
	return is_mixed && !config.exact_counters;
}
