/*
 * Describes its caller as the sampler would. The helper runs it to learn the key
 * of a file that it has mapped, and the recorder to learn its own PID namespace.
 */
#pragma once

#include "bpf/mapping.h"
#include "bpf/task.h"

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
	if (find_mapping(&node, BPF_CORE_READ(task, mm), identity->address, &mapping) &&
	    mapping.file)
		identity->file_key = file_key(mapping.file);
	return 0;
}
