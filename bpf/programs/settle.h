/*
 * Hands out the counts, such as page faults, that fall between a thread's samples. At a context
 * switch, what the CPU counted during the thread's turn is kept for that thread. What a thread
 * still has at its exit, or at the end of a minute, goes to the recorder without a stack, as a
 * remainder.
 */
#pragma once

#include "bpf/programs/count.h"

/*
 * How many stints each CPU measures in a second. If there are more, it picks about this many at
 * random, and scales their counts up to stand for the rest.
 */
#define MEASURED_SHORT_STINTS 500
#define MEASURED_LONG_STINTS 1000
#define LONG_STINT_NS 1000000

static __always_inline void set_busy(struct stint *stint, bool is_busy)
{
	*(volatile __u64 *)&stint->is_busy = is_busy;
}

/* Long stints have a budget of their own, or one of them could weigh as much as a thousand. */
static __always_inline __u64 weigh_stint(struct stint *stint, struct task_struct *task)
{
	if (!task->pid)
		return 0;
	if (config.exact_counters)
		return 1;

	bool is_long = task->se.sum_exec_runtime >= (task->nvcsw + task->nivcsw) * LONG_STINT_NS;

	return is_long ? thin(&stint->long_stints, MEASURED_LONG_STINTS, stint->second)
		       : thin(&stint->short_stints, MEASURED_SHORT_STINTS, stint->second);
}

static __always_inline void keep_stint(const struct stint *stint)
{
	__u64 task = (__u64)current_task();
	struct thread_counts *own = counts_at(counts_slot(task, false));

	if (!own && current_is_in_scope())
		own = counts_at(counts_slot(task, true));
	FOR_EACH_COUNTER(i)
		if (own && !config.counter_sources[i])
			__atomic_fetch_add(&own->counts[i], stint->counts[i], __ATOMIC_RELAXED);
}

/* This runs under the run queue's lock, so it takes no other, and never touches the ring. */
SEC("tp_btf/sched_switch")
int switch_stint(__u64 *arguments)
{
	struct task_struct *next = (void *)arguments[2];
	struct stint *stint = this_stint();

	if (!stint)
		return 0;

	bool was_measured = stint->weight;
	__u64 weight = weigh_stint(stint, next);

	if (!was_measured && !weight)
		return 0;
	set_busy(stint, true);
	cut_stint();
	if (was_measured)
		keep_stint(stint);
	stint->task = (__u64)untyped(next);
	stint->weight = weight;
	set_busy(stint, false);
	return 0;
}

static __always_inline void describe_remainder(struct task_struct *task, struct sample_key *key)
{
	key->slice = (bpf_ktime_get_ns() + state.wall_clock_offset) / config.slice_ns;
	key->pid = local_pid(task);
	key->tid = local_tid(task);
	key->cgroup = cgroup_key(task_cgroup(task));
	key->cpu = BPF_CORE_READ(task, wake_cpu);
	BPF_CORE_READ_STR_INTO(&key->comm, task, comm);
}

SEC("raw_tp/sched_process_exit")
int settle_exit(void *context)
{
	struct task_struct *task = current_task();
	struct stint *stint = this_stint();
	struct thread_counts *own = counts_at(counts_slot((__u64)task, false));
	struct remainder_event event = { .header.kind = EVENT_REMAINDER };
	struct sample_value *value = &event.remainder.value;
	bool is_in_scope = current_is_in_scope();

	if (!stint)
		return 0;
	set_busy(stint, true);
	if (is_in_scope && config.measures_stints)
		take_stint(stint, value);
	if (own) {
		take_counts(task, false, own, value);
		own->born = 0;
		give_up_word(&own->task, (__u64)task);
	} else if (BPF_CORE_READ(task, start_time) >= state.settled_at) {
		FOR_EACH_COUNTER(i)
			value->counters[i] += kept_count(task, false, config.counter_sources[i]);
	}
	set_busy(stint, false);
	if (!is_in_scope)
		return 0;
	describe_remainder(task, &event.remainder.key);
	/* A storm of exits must leave room for the stacks. Snapshots stop sooner, at half. */
	if (ring_is_fuller_than(3) || !send_event(&event.header, sizeof(event), false))
		state.has_lost_counts = true;
	return 0;
}

SEC("iter/task")
int settle_tasks(struct bpf_iter__task *context)
{
	struct task_struct *task = untyped(context->task);
	struct keyed_sum remainder = {};

	if (!task || !in_scope((__u64)task, local_pid(task)))
		return 0;

	struct thread_counts *own = counts_at(counts_slot((__u64)task, true));

	/* A thread that is being sampled will soon have a stack for its counts. */
	if (!own ||
	    (!state.settles_all && own->sampled_in + 1ULL >= bpf_ktime_get_ns() / NS_PER_SECOND) ||
	    !take_counts(task, false, own, &remainder.value))
		return 0;
	describe_remainder(task, &remainder.key);
	bpf_seq_write(context->meta->seq, &remainder, sizeof(remainder));
	return 0;
}

/*
 * The recorder runs it on each CPU. A perf event could count the same, but would add 50 ns to every
 * context switch.
 */
SEC("raw_tp")
int count_switches(void *context)
{
	struct task_struct *task = current_task();

	if (!bpf_core_field_exists(task->se.cfs_rq) || !bpf_core_field_exists(task->se.cfs_rq->rq))
		return 0;

	struct rq *queue = BPF_CORE_READ(task, se.cfs_rq, rq);

	if (!queue || BPF_CORE_READ(queue, cpu) != (int)bpf_get_smp_processor_id())
		return 0;
	return (int)(BPF_CORE_READ(queue, nr_switches) | SWITCHES_ARE_KNOWN);
}
