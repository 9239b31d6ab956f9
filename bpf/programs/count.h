/*
 * Gives each thread its own counts. The kernel keeps some for every thread, and those are read
 * from the task. The others count on a CPU, whatever runs there, so bpf/programs/settle.h measures
 * them over each stint: a thread's turn on the CPU, or the part of it after a sample.
 */
#pragma once

#include "bpf/kernel/known_thread.h"
#include "bpf/kernel/maps.h"
#include "bpf/kernel/thinning.h"

#define COUNTS_PROBES 16
#define NO_SLOT (-1)

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct thread_counts));
} thread_counts SEC(".maps");

struct stint {
	__u64 task;
	__u64 weight;  /* 0 if it is not measured */
	__u64 is_busy; /* a sample can interrupt the programs of bpf/programs/settle.h */
	__u64 second;  /* of this CPU's last sample, which saves a switch reading the clock */
	__u64 started_at[MAX_COUNTERS], counts[MAX_COUNTERS];
	struct thinning short_stints, long_stints;
};

PER_CPU(struct stint, this_stint)

/* A sample has a typed task, whose fields are plain loads. The other programs have an address. */
#define COUNT_OF(task, is_typed, field) \
	((is_typed) ? TASK_FIELD(task, field) : BPF_CORE_READ(task, field))

static __always_inline __u64 kept_count(struct task_struct *task, bool is_typed, __u8 source)
{
	__u64 count = 0;

	if (source & KEPT_MINOR_FAULTS)
		count += COUNT_OF(task, is_typed, min_flt);
	if (source & KEPT_MAJOR_FAULTS)
		count += COUNT_OF(task, is_typed, maj_flt);
	if (source & KEPT_SWITCHES)
		count += COUNT_OF(task, is_typed, nvcsw) + COUNT_OF(task, is_typed, nivcsw);
	if (source & KEPT_MIGRATIONS)
		count += COUNT_OF(task, is_typed, se.nr_migrations);
	return count;
}

static __always_inline struct thread_counts *counts_at(__u32 slot)
{
	return bpf_map_lookup_elem(&thread_counts, &slot);
}

/* What an older thread counted before it was first seen is of no known time, so it is dropped. */
static __always_inline void start_counts(struct task_struct *task, __u64 born,
					 struct thread_counts *own)
{
	FOR_EACH_COUNTER(i)
		own->counts[i] = born < state.settled_at
					 ? kept_count(task, false, config.counter_sources[i])
					 : 0;
	own->born = born;
}

/* The thread's place in the table. It gets one if it has none, and `may_add` is set. */
__noinline int counts_slot(__u64 address, int may_add)
{
	struct task_struct *task = (void *)address;
	__u64 born = BPF_CORE_READ(task, start_time);
	__u32 first = hash_add(0, address);

	for (__u32 i = 0; i < 2 * COUNTS_PROBES; i++) {
		__u32 slot = (first + i % COUNTS_PROBES) & config.thread_counts_mask;
		struct thread_counts *own = counts_at(slot);

		/* The second round takes a free place. A dying thread's would never be freed. */
		if (!own ||
		    (i == COUNTS_PROBES && (!may_add || (BPF_CORE_READ(task, flags) & PF_EXITING))))
			return NO_SLOT;
		if (i >= COUNTS_PROBES && !own->task)
			compare_and_swap(&own->task, 0, address);
		if (*(volatile __u64 *)&own->task != address)
			continue;
		if (own->born != (__u32)born)
			start_counts(task, born, own);
		return (int)slot;
	}
	state.has_lost_counts = true;
	return NO_SLOT;
}

/*
 * Adds what the thread has counted and nobody has taken yet. Another CPU may be doing the same,
 * so only the one whose swap succeeds gets it.
 */
static __always_inline bool take_counts(struct task_struct *task, bool is_typed,
					struct thread_counts *own, struct sample_value *value)
{
	__u64 moved = 0;

	FOR_EACH_COUNTER(i) {
		__u8 source = config.counter_sources[i];
		__u64 before = *(volatile __u64 *)&own->counts[i];
		__u64 after = source ? kept_count(task, is_typed, source) : 0;
		__s64 more = (__s64)(source ? after - before : before);

		if (more > 0 && compare_and_swap(&own->counts[i], before, after))
			value->counters[i] += more;
		moved |= value->counters[i];
	}
	return moved;
}

/* Leaves the weighed counts of the current thread's stint in stint->counts, and starts another. */
__noinline int cut_stint(void)
{
	struct stint *stint = this_stint();
	__u32 first = bpf_get_smp_processor_id() * MAX_COUNTERS;

	if (!stint)
		return 0;

	__u64 weight = stint->task == (__u64)current_task() ? stint->weight : 0;

	FOR_EACH_COUNTER(i) {
		if (config.counter_sources[i])
			continue;

		/* bpf_perf_event_read_value() would add little, and some kernels refuse it. */
		__s64 count = (__s64)bpf_perf_event_read(&counters, first + i);
		__s64 more = count - (__s64)stint->started_at[i];

		/* A read can fail, and a counter that was opened anew starts from 0. */
		stint->counts[i] = (__s64)stint->started_at[i] >= 0 && more > 0 ? weight * more : 0;
		stint->started_at[i] = count;
	}
	stint->task = (__u64)current_task();
	stint->weight = 1;
	return 0;
}

static __always_inline void take_stint(struct stint *stint, struct sample_value *value)
{
	cut_stint();
	FOR_EACH_COUNTER(i)
		value->counters[i] += stint->counts[i];
}

/* Gives a sample what its thread has counted since its last one. The idle task gets nothing. */
static __always_inline void count_for_sample(struct known_thread *thread,
					     struct sample_value *value, __u64 second)
{
	struct task_struct *task = typed_task();
	struct stint *stint = this_stint();

	if (!stint || stint->is_busy || !TASK_FIELD(task, pid))
		return;
	if (config.measures_stints)
		take_stint(stint, value);

	struct thread_counts *own = counts_at(thread->counts_slot);

	if (!own || own->task != (__u64)current_task() ||
	    own->born != (__u32)TASK_FIELD(task, start_time)) {
		thread->counts_slot = counts_slot((__u64)current_task(), true);
		own = counts_at(thread->counts_slot);
	}
	if (own) {
		own->sampled_in = second;
		take_counts(task, true, own, value);
	}
}
