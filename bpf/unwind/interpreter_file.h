/*
 * Finds the file of the interpreter that the current process runs, and the interpreter's global
 * state. The file is remembered, so that a walk that fails early still gets its interpreted frames.
 */
#pragma once

#include "bpf/unwind/code.h"

#define RUNTIME_HINTS 1024

/* Where a process has its interpreter's code, for the walks that fail before they get there. */
struct runtime_hint {
	__u64 start_stack; /* tells processes apart, and is the same in their forks */
	__u64 address;
	__u64 runtime;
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

/* The runtime of the current process's interpreter, or RUNTIME_NATIVE if none is known. */
static __always_inline enum runtime_id hinted_runtime(void)
{
	__u64 start_stack = TASK_FIELD(typed_task(), mm, start_stack);
	const struct runtime_hint *hint = runtime_hint(start_stack);

	return hint && hint->start_stack == start_stack ? hint->runtime : RUNTIME_NATIVE;
}

/* Returns the file of walk->code if that is an interpreter, and else NULL. */
static __always_inline struct file_info *remember_interpreter(struct walk *walk)
{
	__u64 start_stack = TASK_FIELD(typed_task(), mm, start_stack);
	struct file_info *file = find_file(walk->code.object);
	struct runtime_hint *hint = runtime_hint(start_stack);

	if (!file || !hint || file->table.role != ROLE_INTERPRETER)
		return NULL;
	if (hint->start_stack != start_stack)
		*hint = (struct runtime_hint){ start_stack, walk->code.start, file->table.runtime };
	return file;
}

/* Points walk->code and walk->runtime at the process's interpreter. False if none is known. */
static __always_inline bool recall_interpreter(struct walk *walk)
{
	__u64 start_stack = TASK_FIELD(typed_task(), mm, start_stack);
	struct runtime_hint *hint = runtime_hint(start_stack);

	if (!hint || hint->start_stack != start_stack || !find_code(hint->address))
		return false;

	const struct file_info *file = find_file(walk->code.object);

	if (!file || file->table.role != ROLE_INTERPRETER)
		return false;
	walk->runtime = file->table.runtime;
	return true;
}

/* Gives the walk the state and the data of walk->runtime. The state is 0 if it cannot be read. */
__noinline int prepare_listing(void)
{
	struct walk *walk = this_walk();

	if (!walk)
		return 0;

	__u16 runtime = walk->runtime;

	if (walk->code.is_jit)
		recall_interpreter(walk);
	walk->runtime = runtime;
	walk->interpreter_state = 0;

	const struct file_info *file = remember_interpreter(walk);

	if (file && file->table.runtime == runtime) {
		walk->interpreter_state = runtime_state_address(walk, file);
		__builtin_memcpy(walk->interpreter_data, file->runtime.data, RUNTIME_DATA_SIZE);
	}
	return 0;
}
