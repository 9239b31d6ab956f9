/*
 * Describes its caller as the sampler would. The helper runs it to learn the key
 * of a file that it has mapped, and the recorder to learn its own PID namespace.
 */
#pragma once

#include "bpf/kernel/mapping.h"
#include "bpf/kernel/task.h"

#define NEAR_ANCESTORS 12

static __always_inline __u32 root_of_init(struct task_struct *task)
{
	for (int i = 0; i < NEAR_ANCESTORS; i++) {
		task = BPF_CORE_READ(task, real_parent);
		if (local_pid(task) == 1)
			return root_key(task);
	}
	return 0;
}

SEC("syscall")
int identify(struct identity *identity)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	__u32 level = BPF_CORE_READ(pid, level);
	struct upid *upid = upid_at(pid, level);
	struct maple_node_words node = {};
	struct mapping mapping;

	identity->pid_level = level;
	identity->pid_namespace = (__u64)BPF_CORE_READ(upid, ns);
	identity->root = root_key(task);
	identity->init_root = root_of_init(task);
	if (find_mapping(&node, BPF_CORE_READ(task, mm), identity->address, &mapping) &&
	    mapping.file)
		identity->file_key = file_key(mapping.file);
	return 0;
}
