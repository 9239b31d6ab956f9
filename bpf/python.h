/*
 * Lists the Python frames of the current thread, from CPython's own structures.
 * user/record/python.c has their layouts, and turns each code object into a name.
 */
#pragma once

#include "bpf/interpreted.h"
#include "bpf/task.h"

#define PYTHON_MAX_THREADS 1024
/* Frames past the depth limit are still walked, to find the anchor of those before it. */
#define PYTHON_MAX_FRAMES 4096
#define PYTHON_OWNED_BY_C_STACK 3
#define PYTHON_OBJECT_SIZE 16
#define PYTHON_TEXT_STATE 32
#define PYTHON_BYTES_DATA 32
/* pthread_self() is this close to the thread pointer, and other threads' are not. */
#define PYTHON_THREAD_NEARBY 4096

struct python_reader {
	struct python_layout layout;
	__u64 process;
	__u64 thread_pointer;
	__u64 interpreter, thread;
	__u64 cframe, frame;
	__u64 last_code, last_key;
	/* Copies of structures. Any 8-bit offset stays inside them. */
	__u8 fields[256 + 8], code[256 + 8];
	__u64 name_start[8];
	struct python_code_event event;
};

PER_CPU(struct python_reader, python_reader)

#define FIELD(type, copy, offset) (*(type *)((copy) + (offset)))

static __always_inline __u64 read_user_word(__u64 address)
{
	__u64 word = 0;

	read_user(&word, sizeof(word), (void *)address);
	return word;
}

static __always_inline void python_copy_text(struct python_reader *reader, __u64 object,
					     struct python_text *text)
{
	__u64 flags = read_user_word(object + PYTHON_TEXT_STATE);
	bool is_compact = flags >> 5 & 1, is_ascii = flags >> 6 & 1;
	__u64 data = object + (is_ascii ? reader->layout.ascii_data : reader->layout.compact_data);

	text->character_size = flags >> 2 & 7;

	__u64 size = read_user_word(object + PYTHON_OBJECT_SIZE) * text->character_size;

	OPAQUE(size);
	/* The end of a long path says more than its start. */
	if (size > PYTHON_TEXT_SIZE) {
		data += size - PYTHON_TEXT_SIZE;
		size = PYTHON_TEXT_SIZE;
	}
	text->size = is_compact && !read_user(text->data, size, (void *)data) ? size : 0;
}

__noinline int python_announce_code(__u64 key)
{
	struct python_reader *reader = python_reader();

	if (!reader)
		return false;

	struct python_code_event *event = &reader->event;
	const struct python_layout *layout = &reader->layout;
	__u64 lines = FIELD(__u64, reader->code, layout->code_lines);
	__u64 size = read_user_word(lines + PYTHON_OBJECT_SIZE);

	python_copy_text(reader, FIELD(__u64, reader->code, layout->code_name), &event->name);
	python_copy_text(reader, FIELD(__u64, reader->code, layout->code_file), &event->file);
	event->first_line = FIELD(__s32, reader->code, layout->code_first_line);
	event->header.key = key;
	event->header.kind = EVENT_PYTHON_CODE;

	OPAQUE(size);
	if (size > PYTHON_LINES_SIZE)
		size = PYTHON_LINES_SIZE;
	if (read_user(event->lines, size, (void *)(lines + PYTHON_BYTES_DATA)))
		size = 0;
	event->header.size = size;
	return event->name.size &&
	       send_object(&event->header, offsetof(struct python_code_event, lines) + size, false);
}

/* A freed code object's address is used again, so the key covers what names it too. */
__noinline __u64 python_code_key(__u64 code)
{
	struct python_reader *reader = python_reader();

	if (!reader)
		return OBJECT_UNKNOWN;

	const struct python_layout *layout = &reader->layout;

	if (read_user(reader->code, layout->code_bytecode, (void *)code))
		return OBJECT_UNKNOWN;

	__u64 name = FIELD(__u64, reader->code, layout->code_name);
	__u64 key = hash_add(hash_add(reader->process, code), name);

	key = hash_add(key, FIELD(__u64, reader->code, layout->code_file));
	key = hash_add(key, FIELD(__u64, reader->code, layout->code_lines));
	key = hash_add(key, FIELD(__u64, reader->code, PYTHON_OBJECT_SIZE));
	key = hash_add(key, FIELD(__u32, reader->code, layout->code_first_line));
	if (layout->code_version) {
		key = hash_add(key, FIELD(__u32, reader->code, layout->code_version));
	} else {
		__builtin_memset(reader->name_start, 0, sizeof(reader->name_start));
		read_user_text(reader->name_start, sizeof(reader->name_start),
			       (void *)(name + layout->ascii_data));
		for (int i = 0; i < 8; i++)
			key = hash_add(key, reader->name_start[i]);
	}
	if (!bpf_map_lookup_elem(&sent_objects, &key) && !python_announce_code(key))
		return OBJECT_UNKNOWN;
	return key;
}

static long python_next_thread(__u32 step, void *unused)
{
	struct python_reader *reader = python_reader();

	if (!reader)
		return 1;

	const struct python_layout *layout = &reader->layout;

	if (!reader->thread) {
		reader->thread = read_user_word(reader->interpreter + layout->interpreter_threads);
		reader->interpreter =
			read_user_word(reader->interpreter + layout->interpreter_next);
	}
	if (read_user(reader->fields, layout->thread_id + 8, (void *)reader->thread))
		return 1;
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
	return reader->frame != 0;
}

static long python_next_frame(__u32 step, void *unused)
{
	struct python_reader *reader = python_reader();
	struct walk *walk = this_walk();

	if (!reader || !walk)
		return 1;

	const struct python_layout *layout = &reader->layout;
	__u64 frame = reader->frame;

	if (read_user(reader->fields, layout->frame_owner + 1, (void *)frame))
		return 1;
	reader->frame = FIELD(__u64, reader->fields, layout->frame_previous);

	/* From 3.12, each call of the interpreter starts with a frame on the C stack. */
	if (FIELD(__u8, reader->fields, layout->frame_owner) == PYTHON_OWNED_BY_C_STACK) {
		anchor_interpreted(walk, frame);
		return !reader->frame;
	}
	if (walk->interpreted_count < MAX_USER_FRAMES) {
		__u64 code = FIELD(__u64, reader->fields, layout->frame_code);
		__u64 instruction = FIELD(__u64, reader->fields, layout->frame_instruction);
		__u64 bytecode = code + layout->code_bytecode;

		if (code != reader->last_code)
			reader->last_key = python_code_key(code);
		reader->last_code = code;
		list_interpreted(walk, reader->last_key,
				 instruction > bytecode ? instruction - bytecode : 0);
	}
	/* In 3.11 a flag marks the first frame of a call, which has a _PyCFrame on the C stack. */
	if (layout->frame_is_entry && FIELD(__u8, reader->fields, layout->frame_is_entry)) {
		anchor_interpreted(walk, reader->cframe);
		reader->cframe = read_user_word(reader->cframe + layout->cframe_previous);
	}
	return !reader->frame;
}

/* `runtime` is the address of _PyRuntime. Returns whether the list is complete. */
__noinline int python_list_frames(const struct python_layout *layout, __u64 runtime)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct python_reader *reader = python_reader();

	if (!reader || !layout)
		return false;
	reader->layout = *layout;
	reader->process = process_key(task);
	reader->thread_pointer = THREAD_POINTER(task);
	reader->interpreter = read_user_word(runtime + layout->runtime_interpreters);
	reader->thread = reader->frame = reader->last_code = 0;
	if (bpf_loop(PYTHON_MAX_THREADS, python_next_thread, NULL, 0) == PYTHON_MAX_THREADS)
		return false;
	if (reader->frame)
		bpf_loop(PYTHON_MAX_FRAMES, python_next_frame, NULL, 0);
	return !reader->frame;
}
