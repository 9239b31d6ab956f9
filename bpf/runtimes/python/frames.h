/*
 * Lists the Python frames of the current thread, from CPython's own structures.
 * user/record/runtimes/python/python.c has their layouts, and turns each code object into a name.
 */
#pragma once

#include "bpf/runtimes/python/code.h"
#include "bpf/unwind/interpreted.h"

#define PYTHON_MAX_THREADS 1024
/* Frames past the depth limit are still walked, to find the anchor of those before it. */
#define PYTHON_MAX_FRAMES 4096
#define PYTHON_OWNED_BY_GENERATOR 1
#define PYTHON_OWNED_BY_C_STACK 3
/* pthread_self() is this close to the thread pointer, and other threads' are not. */
#define PYTHON_THREAD_NEARBY 4096

struct python_reader {
	__u64 thread_pointer;
	__u64 interpreter, thread;
	__u64 cframe, frame;
	__u64 last_code, last_key;
	__u8 fields[256 + 8]; /* a copy of a structure, inside which any 8-bit offset stays */
};

PER_CPU(struct python_reader, python_reader)

/* Stops where the current thread has frames in an interpreter, or after the last interpreter. */
LOOP_STEP(python_next_thread)
{
	struct python_reader *reader = python_reader();
	struct python_code_reader *codes = python_code_reader();

	if (!reader || !codes)
		return 1;

	const struct python_layout *layout = &codes->layout;

	if (!reader->thread) {
		if (!reader->interpreter)
			return 1;
		reader->thread = read_user_word(reader->interpreter + layout->interpreter_threads);
		reader->interpreter =
			read_user_word(reader->interpreter + layout->interpreter_next);
	}
	/* A read that fails gives zeroes, and so leads on to the next interpreter. */
	read_user(reader->fields, layout->thread_id + 8, (void *)reader->thread);
	reader->thread = FIELD(__u64, reader->fields, layout->thread_next);
	if (reader->thread_pointer - FIELD(__u64, reader->fields, layout->thread_id) >=
	    PYTHON_THREAD_NEARBY)
		return 0;
	if (layout->thread_cframe) {
		reader->cframe = FIELD(__u64, reader->fields, layout->thread_cframe);
		reader->frame = read_user_word(reader->cframe + layout->cframe_frame);
	} else {
		reader->frame = FIELD(__u64, reader->fields, layout->thread_frame);
	}
	if (reader->frame)
		reader->thread = 0;
	return reader->frame != 0;
}

/* As in a traceback, a frame counts once its code has begun. The interpreter's shims never do. */
static __always_inline void python_list_frame(struct python_reader *reader,
					      struct python_code_reader *codes, struct walk *walk)
{
	const struct python_layout *layout = &codes->layout;
	__u64 code = FIELD(__u64, reader->fields, layout->frame_code);
	__s64 offset = FIELD(__s64, reader->fields, layout->frame_instruction) -
		       (__s64)(code + layout->code_bytecode);

	if (code != reader->last_code)
		reader->last_key = python_code_key(code);
	reader->last_code = code;
	if (offset >= PYTHON_CODE_UNIT * (__s64)FIELD(__s32, codes->code, layout->code_beginning) ||
	    FIELD(__u8, reader->fields, layout->frame_owner) == PYTHON_OWNED_BY_GENERATOR)
		list_interpreted(walk, reader->last_key, offset > 0 ? offset : 0);
}

LOOP_STEP(python_next_frame)
{
	struct python_reader *reader = python_reader();
	struct python_code_reader *codes = python_code_reader();
	struct walk *walk = this_walk();

	if (!reader || !codes || !walk)
		return 1;

	const struct python_layout *layout = &codes->layout;
	__u64 frame = reader->frame;

	if (read_user(reader->fields, layout->frame_owner + 1, (void *)frame))
		return 1;
	reader->frame = FIELD(__u64, reader->fields, layout->frame_previous);

	/* From 3.12, each call of the interpreter starts with a frame on the C stack. */
	if (FIELD(__u8, reader->fields, layout->frame_owner) == PYTHON_OWNED_BY_C_STACK) {
		anchor_interpreted(walk, frame);
		return !reader->frame;
	}
	if (walk->interpreted_count < MAX_USER_FRAMES)
		python_list_frame(reader, codes, walk);
	/* In 3.11 a flag marks the first frame of a call, which has a _PyCFrame on the C stack. */
	if (layout->frame_is_entry && FIELD(__u8, reader->fields, layout->frame_is_entry)) {
		anchor_interpreted(walk, reader->cframe);
		reader->cframe = read_user_word(reader->cframe + layout->cframe_previous);
	}
	return !reader->frame;
}

/* Lists the frames in the next interpreter that the thread is in. False if there are no more. */
__noinline int python_list_chain(void)
{
	struct python_reader *reader = python_reader();
	struct walk *walk = this_walk();

	if (!reader || !walk)
		return false;
	LOOP(PYTHON_MAX_THREADS, PYTHON_MAX_THREADS, python_next_thread, NULL);
	if (!reader->frame || walk->chain_count >= MAX_CHAINS)
		return false;
	LOOP(PYTHON_MAX_FRAMES, PYTHON_MAX_FRAMES, python_next_frame, NULL);
	end_chain(walk);
	return !reader->frame && reader->interpreter;
}

/* `runtime` is the address of _PyRuntime. Returns whether the list is complete. */
static __always_inline bool python_list_frames(const struct python_layout *layout, __u64 runtime)
{
	struct task_struct *task = typed_task();
	struct python_reader *reader = python_reader();
	struct python_code_reader *codes = python_code_reader();

	if (!reader || !codes)
		return false;
	codes->layout = *layout;
	codes->process = process_key(task);
	reader->thread_pointer = TASK_FIELD(task, THREAD_POINTER);
	reader->interpreter = read_user_word(runtime + layout->runtime_interpreters);
	reader->thread = reader->frame = reader->last_code = 0;
	for (int chain = 0; chain <= MAX_CHAINS && python_list_chain(); chain++) {
	}
	return !reader->frame && !reader->thread && !reader->interpreter;
}
