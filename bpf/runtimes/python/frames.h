/*
 * Lists the Python frames of the current thread, from CPython's own structures.
 * user/record/runtimes/python/layout.c has their layouts.
 */
#pragma once

#include "bpf/runtimes/python/code.h"
#include "bpf/unwind/counted.h"

#define PYTHON_MAX_THREADS 1024
/* Frames past the depth limit are still walked, to find the anchor of those before it. */
#define PYTHON_MAX_FRAMES 4096
#define PYTHON_OWNED_BY_GENERATOR 1
#define PYTHON_OWNED_BY_C_STACK 3 /* or any later number */
#define PYTHON_REFERENCE_TAGS 3ULL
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

static __always_inline __u64 python_frame_code(struct python_reader *reader,
					       const struct python_layout *layout)
{
	__u64 code = FIELD(__u64, reader->fields, layout->frame_code) & ~PYTHON_REFERENCE_TAGS;

	if (code != reader->last_code)
		reader->last_key = python_code_key(code);
	reader->last_code = code;
	return code;
}

/* As in a traceback, a frame counts once its code has begun. The interpreter's shims never do. */
static __always_inline void python_list_frame(struct python_reader *reader,
					      struct python_code_reader *codes, struct walk *walk)
{
	const struct python_layout *layout = &codes->layout;
	__u64 bytecode = python_frame_code(reader, layout) + layout->code_bytecode;
	__u32 copy = layout->frame_copy ? FIELD(__u32, reader->fields, layout->frame_copy) : 0;
	__s64 beginning =
		layout->code_beginning ? FIELD(__s32, codes->code, layout->code_beginning) : 0;

	if (copy)
		bytecode = read_user_word(FIELD(__u64, codes->code, layout->code_copies) +
					  8 * (1ULL + copy));

	__s64 offset = FIELD(__s64, reader->fields, layout->frame_instruction) - (__s64)bytecode;

	if (offset >= PYTHON_CODE_UNIT * beginning ||
	    FIELD(__u8, reader->fields, layout->frame_owner) == PYTHON_OWNED_BY_GENERATOR)
		list_interpreted(walk, reader->last_key, offset > 0 ? offset : 0);
}

/*
 * Before 3.11 the "owner" is the frame's state. A frame that is not running has no call of the
 * interpreter: it is about to get one, or is a generator's that passes an exception on.
 */
static __always_inline bool python_list_old_frame(struct python_reader *reader,
						  const struct python_layout *layout,
						  struct walk *walk)
{
	__s8 frame_state = FIELD(__s8, reader->fields, layout->frame_owner);
	__s32 instruction = FIELD(__s32, reader->fields, layout->frame_instruction);
	bool is_3_10 = layout->lines == PYTHON_LINES_3_10;
	bool is_running = is_3_10 ? frame_state >= 0 : frame_state;

	if (!is_running && walk->interpreted_count == walk->chained_count)
		return true;
	python_frame_code(reader, layout);
	return list_counted(walk, reader->last_key,
			    instruction > 0 ? instruction * (is_3_10 ? PYTHON_CODE_UNIT : 1) : 0,
			    is_running);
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

	if (layout->lines < PYTHON_LINES_3_11) {
		if (!python_list_old_frame(reader, layout, walk))
			reader->frame = 0;
		return !reader->frame;
	}
	/* From 3.12, each call of the interpreter starts with a frame on the C stack. */
	if (FIELD(__u8, reader->fields, layout->frame_owner) >= PYTHON_OWNED_BY_C_STACK) {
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
	struct python_code_reader *codes = python_code_reader();
	struct walk *walk = this_walk();

	if (!reader || !codes || !walk)
		return false;
	LOOP(PYTHON_MAX_THREADS, PYTHON_MAX_THREADS, python_next_thread, NULL);
	if (!reader->frame || walk->chain_count >= MAX_CHAINS)
		return false;
	LOOP(PYTHON_MAX_FRAMES, PYTHON_MAX_FRAMES, python_next_frame, NULL);
	if (codes->layout.lines >= PYTHON_LINES_3_11)
		end_chain(walk);
	/* Without anchors, nothing tells in which order the frames of two interpreters come. */
	else if (walk->counted_count && walk->counted[0].runtime == RUNTIME_PYTHON)
		walk->interpreted_cut = true;
	else
		walk->interpreted_cut |= !end_counted_chain(walk, 0);
	return !reader->frame && reader->interpreter;
}

/* `runtime` is the address of _PyRuntime. Returns whether the list is complete. */
static __always_inline bool python_list(struct walk *walk, const void *data, __u64 runtime)
{
	const struct python_layout *layout = data;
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
