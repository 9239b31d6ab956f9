/* Finds the interpreter that the current process runs, and has its reader list the frames. */
#pragma once

#include "bpf/runtimes/python/frames.h"
#include "bpf/unwind/code.h"

#define RUNTIME_HINTS 1024

/* Where a process has its interpreter's code, for the walks that fail before they get there. */
struct runtime_hint {
	__u64 start_stack; /* tells processes apart, and is the same in their forks */
	__u64 address;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, RUNTIME_HINTS);
	__type(key, __u32);
	__type(value, struct runtime_hint);
} runtime_hints SEC(".maps");

static __always_inline struct runtime_hint *runtime_hint(__u64 start_stack)
{
	__u32 slot = hash_add(0, start_stack) % RUNTIME_HINTS;

	return bpf_map_lookup_elem(&runtime_hints, &slot);
}

/* The file of walk->code, if that is an interpreter. */
static __always_inline struct file_info *note_runtime(struct walk *walk)
{
	__u64 start_stack = bpf_get_current_task_btf()->mm->start_stack;
	struct file_info *file = find_file(walk->code.object);
	struct runtime_hint *hint = runtime_hint(start_stack);

	if (!file || !hint || file->table.runtime != RUNTIME_PYTHON)
		return NULL;
	if (hint->start_stack != start_stack)
		*hint = (struct runtime_hint){ start_stack, walk->code.start };
	return file;
}

/* Lists the interpreted frames, if walk->code is an interpreter's. */
__noinline int read_runtime(struct walk *walk)
{
	if (!walk)
		return 0;

	struct file_info *file = note_runtime(walk);
	__u64 last_offset = walk->code.start + walk->code.size - 1 - walk->code.base, runtime = 0;

	walk->runtime_checked = true;
	if (!file)
		return 0;
	for (int i = 0; i < MAX_RUNTIME_SEGMENTS; i++)
		if (file->segments[i].runtime_offset && file->segments[i].start <= last_offset)
			runtime = walk->code.base + file->segments[i].runtime_offset;
	walk->interpreted_cut = !python_list_frames(&file->python, runtime);
	return 0;
}

static __always_inline void read_hinted_runtime(struct task_struct *task, struct walk *walk)
{
	struct runtime_hint *hint = runtime_hint(task->mm->start_stack);

	if (hint && hint->start_stack == task->mm->start_stack && find_code(walk, hint->address))
		read_runtime(walk);
}
