/*
 * Lists the kernel's account of every thread in scope. /proc/PID/stat would cost
 * a file for each, and its read hangs while a process is stuck in an exec.
 */
#pragma once

#include "bpf/kernel/task.h"

SEC("iter/task")
int list_tasks(struct bpf_iter__task *context)
{
	struct task_struct *task = untyped(context->task);
	struct task_times times = { .wait = WAIT_UNKNOWN };

	if (!task)
		return 0;
	times.pid = local_pid(task);
	if (!times.pid || !in_scope((__u64)task, times.pid))
		return 0;
	times.tid = local_tid(task);
	times.start_time = BPF_CORE_READ(task, start_time);
	times.own.run = BPF_CORE_READ(task, se.sum_exec_runtime);
	times.own.user = BPF_CORE_READ(task, utime);
	times.own.system = BPF_CORE_READ(task, stime);
	times.own.guest = BPF_CORE_READ(task, gtime);
	times.migrations = BPF_CORE_READ(task, se.nr_migrations);
	if (bpf_core_field_exists(task->sched_info.run_delay))
		times.wait = BPF_CORE_READ(task, sched_info.run_delay);
	if (times.tid == times.pid) {
		struct signal_struct *signal = BPF_CORE_READ(task, signal);

		times.exited.run = BPF_CORE_READ(signal, sum_sched_runtime);
		times.exited.user = BPF_CORE_READ(signal, utime);
		times.exited.system = BPF_CORE_READ(signal, stime);
		times.exited.guest = BPF_CORE_READ(signal, gtime);
	}
	BPF_CORE_READ_STR_INTO(&times.comm, task, comm);
	bpf_seq_write(context->meta->seq, &times, sizeof(times));
	return 0;
}
