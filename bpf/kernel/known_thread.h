/*
 * What this CPU learnt of a thread at its earlier samples. Each sample starts
 * with cold caches, so every kernel structure that need not be read again saves
 * a cache miss. A stamp covers all that could make the knowledge wrong.
 */
#pragma once

#include "bpf/kernel/announce.h"

#define KNOWN_THREADS 8
#define RECENT_MAPPINGS 4
#define RECENT_RULES 32

struct known_thread {
	__u64 stamp;
	__u64 cgroup;
	__u64 program; /* 0 until a walk has found it */
	__u32 pid, tid;
	__u32 root;
	__u32 in_scope;
	__u32 mappings_found;
	__u32 counts_slot; /* where its counts were at its last sample */
	__u64 mappings_stamp;
	struct code_mapping mappings[RECENT_MAPPINGS];
	__u16 recent_rules[RECENT_RULES]
		__attribute__((aligned(8))); /* their slots in the rule cache */
};

struct {
	__uint(type, SCRATCH_MAP);
	__uint(max_entries, KNOWN_THREADS);
	__type(key, __u32);
	__type(value, struct known_thread);
} known_threads SEC(".maps");

static __always_inline struct known_thread *known_thread(struct task_struct *task)
{
	__u32 slot = (__u32)TASK_FIELD(task, pid) % KNOWN_THREADS;

	return bpf_map_lookup_elem(&known_threads, &slot);
}

/* Returns whether the thread's cgroup has been announced. */
static __always_inline bool learn_thread(struct known_thread *thread)
{
	struct task_struct *task = current_task();

	thread->pid = local_pid(task);
	thread->tid = local_tid(task);
	thread->in_scope = in_scope((__u64)task, thread->pid);
	thread->mappings_found = thread->program = 0;
	if (!thread->in_scope)
		return true;

	struct cgroup *cgroup = task_cgroup(task);

	thread->root = root_key(task);
	thread->cgroup = cgroup_key(cgroup);
	return announce_once(thread->cgroup, EVENT_CGROUP, cgroup, 0, 0);
}

/* Makes the entry describe the current thread. False if the ring had no room for its cgroup. */
__noinline int refresh_thread(__u64 now)
{
	struct task_struct *task = typed_task();
	struct known_thread *thread = known_thread(task);
	__u64 stamp = hash_add(hash_add(TASK_FIELD(task, pid), TASK_FIELD(task, start_boottime)),
			       TASK_FIELD(task, self_exec_id));
	struct fs_struct *fs = TASK_FIELD(task, fs);
	__u64 root[2] = {};

	/* The address of a freed set of cgroups can come back, so a stamp also lasts a second at
	 * most. */
	stamp = hash_add(stamp + ((__u64)state.object_generation << 48),
			 (__u64)BPF_CORE_READ(task, cgroups) + (now >> 30));
	bpf_core_read(root, sizeof(root), &fs->root);
	stamp = hash_add(stamp + root[0], root[1]);
	if (!thread || stamp == thread->stamp)
		return thread != NULL;
	thread->stamp = learn_thread(thread) ? stamp : 0;
	return thread->stamp != 0;
}

/* Drops the thread's mappings if any of its process's may have changed. */
static __always_inline void refresh_mappings(struct task_struct *task, struct known_thread *thread)
{
	__u64 changes = 0;

	if (!mapping_changes(TASK_FIELD(task, mm), &changes) || changes != thread->mappings_stamp)
		thread->mappings_found = 0;
	thread->mappings_stamp = changes;
}
