/*
 * --exact-counters: at each context switch, charges the thread that leaves with
 * what the counters gained since its last sample. This runs under the run queue's
 * lock, so it has its own scratch space and maps, and never touches the ring.
 */
#pragma once

#include "bpf/count.h"
#include "bpf/store.h"
#include "bpf/task.h"

struct remainder {
	struct sample_key key;
	struct sample_value value;
};

PER_CPU(struct remainder, remainder)

SEC("raw_tp/sched_switch")
int settle(void *context)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct last_reading *last = last_reading();
	struct remainder *rest = remainder();

	if (!last || !rest)
		return 0;
	/* A sample may come as an NMI. */
	*(volatile __u32 *)&last->is_settling = true;

	bool has_moved = take_deltas(last, &rest->value);

	*(volatile __u32 *)&last->is_settling = false;
	if (!has_moved || !BPF_CORE_READ(task, pid))
		return 0;
	rest->key.pid = local_pid(task);
	if (!in_scope(task, rest->key.pid))
		return 0;
	rest->key.tid = local_tid(task);
	rest->key.cgroup = cgroup_key(task_cgroup(task));
	rest->key.slice = (bpf_ktime_get_ns() + state.wall_clock_offset) / config.slice_ns;
	rest->key.cpu = bpf_get_smp_processor_id();
	bpf_get_current_comm(rest->key.comm, sizeof(rest->key.comm));
	if (!store(FIRST_REMAINDER_MAP + *(volatile __u32 *)&state.active_map, &rest->key,
		   &rest->value))
		__sync_fetch_and_add(&state.unsettled, 1);
	return 0;
}
