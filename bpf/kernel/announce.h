/*
 * Tells the recorder about a file, a JIT process or a cgroup when it is first
 * seen. The path goes along, since the process may be gone before anyone can ask.
 */
#pragma once

#include "bpf/kernel/compat.h"
#include "bpf/kernel/task.h"

#define MAX_PATH_STEPS 256
#define NAME_SIZE 256

struct announcement {
	struct place at, root;
	struct cgroup *cgroup;
	struct object_event event;
};

PER_CPU(struct announcement, announcement)

/* False when the path is too long. */
static __always_inline bool add_name(struct object_event *event, const void *name)
{
	__u64 used = event->header.size;

	OPAQUE(used);
	if (used >= PATH_NAMES_SIZE)
		return false;

	long size = bpf_probe_read_kernel_str(event->names + used, NAME_SIZE, name);

	event->header.size += size > 0 ? size : 0;
	return size > 0;
}

LOOP_STEP(add_file_name)
{
	struct announcement *news = announcement();

	if (!news)
		return 1;

	struct mount *mount = news->at.mount, *parent = BPF_CORE_READ(mount, mnt_parent);
	struct dentry *dentry = news->at.dentry;

	if (mount == news->root.mount && dentry == news->root.dentry)
		return 1;
	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		news->at = (struct place){ parent, BPF_CORE_READ(mount, mnt_mountpoint) };
		return parent == mount;
	}
	news->at.dentry = BPF_CORE_READ(dentry, d_parent);
	return !add_name(&news->event, BPF_CORE_READ(dentry, d_name.name)) ||
	       news->at.dentry == dentry;
}

LOOP_STEP(add_cgroup_name)
{
	struct announcement *news = announcement();

	if (!news)
		return 1;

	struct cgroup *cgroup = news->cgroup;

	if (config.node_cgroup && BPF_CORE_READ(cgroup, kn, id) == config.node_cgroup)
		return 1;
	news->cgroup = cgroup_parent(cgroup);
	return !news->cgroup || !add_name(&news->event, BPF_CORE_READ(cgroup, kn, name));
}

/* `subject` is the struct file or struct cgroup. Returns whether the recorder was told. */
__noinline int announce(__u64 key, __u32 kind, __u64 subject, __u64 start, __u64 end)
{
	struct task_struct *task = current_task();
	struct announcement *news = announcement();

	if (!news)
		return false;
	news->event.header = (struct event_header){ .key = key, .kind = kind };
	news->event.sighting.start = start;
	news->event.sighting.end = end;
	news->event.sighting.start_time = BPF_CORE_READ(task, group_leader, start_boottime);
	news->event.sighting.seen_at = bpf_ktime_get_ns();
	news->event.sighting.pid = local_pid(task);
	news->event.sighting.tid = local_tid(task);
	news->event.sighting.parent_pid = local_pid(BPF_CORE_READ(task, real_parent));
	news->event.sighting.root = root_key(task);

	if (kind == EVENT_FILE || kind == EVENT_PROGRAM || kind == EVENT_COPY) {
		news->at = visible_place((struct file *)subject);
		news->root.mount = mount_of(BPF_CORE_READ(task, fs, root.mnt));
		news->root.dentry = BPF_CORE_READ(task, fs, root.dentry);
		LOOP(MAX_PATH_STEPS, MAX_PATH_STEPS, add_file_name, NULL);
	} else if (kind == EVENT_CGROUP) {
		news->cgroup = (struct cgroup *)subject;
		LOOP(MAX_PATH_STEPS, MAX_PATH_STEPS, add_cgroup_name, NULL);
	}

	__u64 size = news->event.header.size;

	OPAQUE(size);
	return size <= sizeof(news->event.names) &&
	       send_once(&news->event.header, offsetof(struct object_event, names) + size, true);
}

static __always_inline bool announce_once(__u64 key, __u32 kind, void *subject, __u64 start,
					  __u64 end)
{
	return was_sent(key) || announce(key, kind, (__u64)subject, start, end);
}

/* The key of the current process's program: its file, by this link and under this name. */
__noinline __u64 announce_program(__u64 file)
{
	struct task_struct *task = current_task();
	struct file *executable = BPF_CORE_READ(task, mm, exe_file);
	struct announcement *news = announcement();
	__u64 command[COMM_SIZE / sizeof(__u64)] = {};

	if (!news)
		return file;
	BPF_CORE_READ_STR_INTO(&command, task, group_leader, comm);
	news->event.file = file;
	__builtin_memcpy(news->event.command, command, sizeof(command));

	__u64 key = hash_add(file, BPF_CORE_READ(executable, f_path.dentry, d_name.hash_len));

	key = hash_add(hash_add(key, command[0]), command[1]);
	return announce_once(key, EVENT_PROGRAM, executable, 0, 0) ? key : file;
}
