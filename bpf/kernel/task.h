/* Who a task is: its PIDs as the recorder sees them, its cgroup, and whether it is in scope. */
#pragma once

#include "bpf/kernel/features.h"

#define MAX_ANCESTORS 256
#define MAX_HIERARCHIES 32

/* Gives a plain number, since Linux 6.12 allows no arithmetic on a typed pointer. */
static __always_inline void *untyped(void *typed)
{
	void *address;

	bpf_probe_read_kernel(&address, sizeof(address), &typed);
	return address;
}

static __always_inline struct upid *upid_at(struct pid *pid, __u32 level)
{
	return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
	       (__u64)level * bpf_core_type_size(struct upid);
}

/* 0 for a task outside the recorder's PID namespace, which must not borrow a local number. */
static __always_inline __u32 local_tid(struct task_struct *task)
{
	if (!state.pid_level)
		return BPF_CORE_READ(task, pid);

	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *upid = upid_at(pid, state.pid_level);

	if (BPF_CORE_READ(pid, level) < state.pid_level ||
	    (__u64)BPF_CORE_READ(upid, ns) != state.pid_namespace)
		return 0;
	return BPF_CORE_READ(upid, nr);
}

static __always_inline __u32 local_pid(struct task_struct *task)
{
	return state.pid_level ? local_tid(BPF_CORE_READ(task, group_leader))
			       : (__u32)BPF_CORE_READ(task, tgid);
}

/* Differs after a fork or an exec, and when a PID is used again. */
static __always_inline __u64 process_key(struct task_struct *task)
{
	__u64 key = hash_add(EVENT_JIT_PROCESS, TASK_FIELD(task, tgid));

	return hash_add(hash_add(key, TASK_FIELD(task, group_leader, start_boottime)),
			TASK_FIELD(task, self_exec_id));
}

static __always_inline bool is_in_exec(struct task_struct *task)
{
	/* libbpf's macro has a switch without a default. */
	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign) */
	return TASK_BITFIELD(task, in_execve);
}

/* A mount's address is used again after it is freed, but these numbers never are. */
static __always_inline __u64 mount_serial(struct mount *mount)
{
	if (bpf_core_field_exists(mount->mnt_id_unique))
		return BPF_CORE_READ(mount, mnt_id_unique);
	return BPF_CORE_READ(mount, mnt_ns, seq);
}

/* A later container must not get an earlier one's key, and with it that one's debug files. */
static __always_inline __u32 root_key(struct task_struct *task)
{
	struct vfsmount *mount = BPF_CORE_READ(task, fs, root.mnt);
	struct inode *inode = BPF_CORE_READ(task, fs, root.dentry, d_inode);
	__u64 key =
		hash_add(hash_add(0, (__u64)mount),
			 mount_serial((void *)mount - bpf_core_field_offset(struct mount, mnt)));

	return hash_add(hash_add(key, BPF_CORE_READ(inode, i_ino)),
			BPF_CORE_READ(inode, i_generation));
}

/* The kernel pads a name with zeroes. */
static __always_inline void copy_comm(struct task_struct *task, char comm[COMM_SIZE])
{
	if (BASIC_BPF)
		bpf_core_read(comm, COMM_SIZE - 1, &task->comm);
	for (int i = 0; !BASIC_BPF && i < COMM_SIZE - 1; i++)
		comm[i] = task->comm[i];
}

/* The task's cgroup in the hierarchy that the recorder chose. */
static __always_inline struct cgroup *task_cgroup(struct task_struct *task)
{
	struct css_set *set = BPF_CORE_READ(task, cgroups);

	if (!config.cgroup_hierarchy)
		return BPF_CORE_READ(set, dfl_cgrp);

	struct list_head *head = (void *)set + bpf_core_field_offset(struct css_set, cgrp_links);
	struct list_head *entry = BPF_CORE_READ(head, next);

	for (int i = 0; i < MAX_HIERARCHIES && entry != head; i++) {
		struct cgrp_cset_link *link =
			(void *)entry - bpf_core_field_offset(struct cgrp_cset_link, cgrp_link);
		struct cgroup *cgroup = BPF_CORE_READ(link, cgrp);

		if (BPF_CORE_READ(cgroup, root, hierarchy_id) == (int)config.cgroup_hierarchy)
			return cgroup;
		entry = BPF_CORE_READ(entry, next);
	}
	return NULL;
}

static __always_inline __u64 cgroup_key(struct cgroup *cgroup)
{
	return hash_add(EVENT_CGROUP, BPF_CORE_READ(cgroup, kn, id));
}

static __always_inline struct cgroup *cgroup_parent(struct cgroup *cgroup)
{
	return BPF_CORE_READ(cgroup, self.parent, cgroup);
}

/* Each step up a chain of ancestors returns the next one's address, or one of these. */
enum {
	OUT_OF_SCOPE,
	IN_SCOPE,
};

__noinline __u64 ascend_cgroups(__u64 address)
{
	struct cgroup *cgroup = (void *)address;

	return BPF_CORE_READ(cgroup, kn, id) == config.scope_cgroup ? IN_SCOPE
								    : (__u64)cgroup_parent(cgroup);
}

/* When the helper dies, the recorder adopts its jobs too. Only their name tells them apart. */
static __always_inline bool is_adopted_job(struct task_struct *task)
{
	const union {
		char text[COMM_SIZE];
		__u64 words[2];
	} helper = { HELPER_NAME };
	__u64 name[2] = {};

	bpf_core_read(name, sizeof(name), &task->comm);
	return name[0] == helper.words[0] && name[1] == helper.words[1] &&
	       local_pid(BPF_CORE_READ(task, real_parent)) == config.recorder_pid;
}

/* The recorder adopts its command's orphans, so their ancestry still leads to it. */
__noinline __u64 ascend_parents(__u64 address, int is_ancestor)
{
	struct task_struct *task = (void *)address;
	__u32 pid = local_pid(task);

	if (pid == config.recorder_pid)
		return is_ancestor ? IN_SCOPE : OUT_OF_SCOPE;
	if (!pid || pid == (__u32)state.helper_pid || is_adopted_job(task))
		return OUT_OF_SCOPE;
	return (__u64)BPF_CORE_READ(task, real_parent);
}

__noinline int in_scope(__u64 task, __u32 pid)
{
	__u64 at = task;

	switch (config.scope) {
	case SCOPE_PIDS:
		for (int i = 0; i < MAX_SCOPE_PIDS && config.scope_pids[i]; i++)
			if (config.scope_pids[i] == pid)
				return true;
		return false;
	case SCOPE_CGROUP:
		at = (__u64)task_cgroup((void *)task);
		for (int i = 0; i < MAX_ANCESTORS && at > IN_SCOPE; i++)
			at = ascend_cgroups(at);
		return at == IN_SCOPE;
	case SCOPE_DESCENDANTS:
		for (int i = 0; i < MAX_ANCESTORS && at > IN_SCOPE; i++)
			at = ascend_parents(at, i);
		return at == IN_SCOPE;
	default:
		return true;
	}
}

__noinline int current_is_in_scope(void)
{
	struct task_struct *task = current_task();

	return in_scope((__u64)task, local_pid(task));
}
