/* Counter deltas: how far each counter moved on this CPU since its last sample. */
#pragma once

#include "bpf/walk.h"

struct last_sample {
	__u64 counters[MAX_COUNTERS];
	__u64 switches;
	__u32 tid;
	__u32 exists;
};

PER_CPU(struct last_sample, last_sample)

/* Runs at every sample, in scope or not, so that no delta spans another task's sample. */
static __always_inline void take_counter_deltas(struct task_struct *task, struct walk *walk)
{
	struct last_sample *last = last_sample();
	__u64 switches = task->nvcsw + task->nivcsw;

	walk->key.mixed = false;
	if (!config.counter_count || !last)
		return;
	for (__u32 i = 0; i < MAX_COUNTERS && i < config.counter_count; i++) {
		/* bpf_perf_event_read_value() would add little, and some kernels refuse it. */
		__s64 count =
			(__s64)bpf_perf_event_read(&counters, walk->key.cpu * MAX_COUNTERS + i);
		__s64 delta = count - (__s64)last->counters[i];

		walk->value.counters[i] = last->exists && count >= 0 && delta > 0 ? delta : 0;
		if (count >= 0)
			last->counters[i] = count;
	}
	walk->key.mixed = last->tid != (__u32)task->pid || last->switches != switches;
	last->tid = task->pid;
	last->switches = switches;
	last->exists = true;
}
