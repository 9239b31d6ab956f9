/*
 * Gives a Python code object its key. The key is a hash of what names the code, so that all
 * workers of a server, and all runs of a script, share one object for each function.
 */
#pragma once

#include "bpf/runtimes/python/abi.h"
#include "bpf/unwind/walk.h"

#define EVENT_PYTHON_CODE (EVENT_OF_RUNTIME + RUNTIME_PYTHON)
#define PYTHON_OBJECT_SIZE 16
#define PYTHON_TEXT_STATE 32
#define PYTHON_BYTES_DATA 32
#define KNOWN_CODE_OBJECTS 1024
#define HASHED_WORDS 8
#define HASHED_BYTES (HASHED_WORDS * sizeof(__u64))

struct python_code_reader {
	struct python_layout layout;
	__u64 process;
	__u8 code[256 + 8]; /* a copy, inside which any 8-bit offset stays */
	__u64 name_start[8];
	struct python_code_event event;
	__u8 padding[HASHED_BYTES];
};

struct known_code {
	struct {
		__u64 identity, key;
	} objects[KNOWN_CODE_OBJECTS];
};

PER_CPU(struct python_code_reader, python_code_reader)
PER_CPU(struct known_code, known_code)

/* Appends to the event's data. Returns the size, or 0 if it cannot be read. */
static __always_inline __u32 python_append(struct python_code_event *event, __u64 from, __u64 size,
					   __u64 limit)
{
	__u64 used = event->header.size;

	OPAQUE(used);
	OPAQUE(size);
	if (size > limit)
		size = limit;
	if (used > 2ULL * PYTHON_TEXT_SIZE || read_user(event->data + used, size, (void *)from))
		return 0;
	event->header.size += size;
	return size;
}

static __always_inline void python_copy_text(struct python_code_reader *reader, __u8 field,
					     struct python_text *text)
{
	__u64 object = FIELD(__u64, reader->code, field);
	__u64 head[3] = {}; /* its length, its hash and its flags */

	read_user(head, sizeof(head), (void *)(object + PYTHON_OBJECT_SIZE));

	bool is_compact = head[2] >> 5 & 1, is_ascii = head[2] >> 6 & 1;
	__u64 data = object + (is_ascii ? reader->layout.ascii_data : reader->layout.compact_data);

	text->character_size = head[2] >> 2 & 7;

	__u64 size = is_compact ? head[0] * text->character_size : 0;

	/* The end of a long path says more than its start. */
	if (size > PYTHON_TEXT_SIZE)
		data += size - PYTHON_TEXT_SIZE;
	text->size = python_append(&reader->event, data, size, PYTHON_TEXT_SIZE);
}

LOOP_STEP(python_hash_more)
{
	struct python_code_reader *reader = python_code_reader();
	__u64 at = step * HASHED_BYTES;

	OPAQUE(at);
	if (!reader || at >= sizeof(reader->event.data))
		return 1;
	for (int i = 0; i < HASHED_WORDS; i++)
		reader->event.header.key =
			hash_add(reader->event.header.key, ((__u64 *)(reader->event.data + at))[i]);
	return 0;
}

/* Reads the names and lines of the code object at hand. Returns its key, or 0. */
__noinline __u64 python_announce_code(void)
{
	struct python_code_reader *reader = python_code_reader();

	if (!reader)
		return 0;

	struct python_code_event *event = &reader->event;
	const struct python_layout *layout = &reader->layout;
	__u64 lines = FIELD(__u64, reader->code, layout->code_lines);

	event->header = (struct event_header){ .kind = EVENT_PYTHON_CODE };
	event->first_line = FIELD(__s32, reader->code, layout->code_first_line);
	python_copy_text(reader, layout->code_name, &event->name);
	python_copy_text(reader, layout->code_file, &event->file);
	python_append(event, lines + PYTHON_BYTES_DATA, read_user_word(lines + PYTHON_OBJECT_SIZE),
		      PYTHON_LINES_SIZE);

	__u64 size = event->header.size;

	OPAQUE(size);
	if (!event->name.size || size > sizeof(event->data))
		return 0;
	__builtin_memset(event->data + size, 0, HASHED_BYTES);
	event->header.key =
		hash_add(hash_add(EVENT_PYTHON_CODE, size << 32 | (__u32)event->first_line),
			 *(__u64 *)&event->name);
	LOOP((size + HASHED_BYTES - 1) / HASHED_BYTES, sizeof(event->data) / HASHED_BYTES,
	     python_hash_more, NULL);
	return was_sent(event->header.key) ||
			       send_once(&event->header,
					 offsetof(struct python_code_event, data) + size, false)
		       ? event->header.key
		       : 0;
}

/* A freed code object's address is used again, so this covers what names it too. */
static __always_inline __u64 python_code_identity(struct python_code_reader *reader, __u64 code)
{
	const struct python_layout *layout = &reader->layout;
	__u64 name = FIELD(__u64, reader->code, layout->code_name);
	__u64 identity = hash_add(hash_add(reader->process + state.object_generation, code), name);

	identity = hash_add(identity, FIELD(__u64, reader->code, layout->code_file));
	identity = hash_add(identity, FIELD(__u64, reader->code, layout->code_lines));
	identity = hash_add(identity, FIELD(__u64, reader->code, PYTHON_OBJECT_SIZE));
	identity = hash_add(identity, FIELD(__u32, reader->code, layout->code_first_line));
	if (layout->code_version)
		return hash_add(identity, FIELD(__u32, reader->code, layout->code_version));
	__builtin_memset(reader->name_start, 0, sizeof(reader->name_start));
	read_user_text(reader->name_start, sizeof(reader->name_start),
		       (void *)(name + layout->ascii_data));
	for (int i = 0; i < 8; i++)
		identity = hash_add(identity, reader->name_start[i]);
	return identity;
}

/* Leaves a copy of the code object in the reader. */
__noinline __u64 python_code_key(__u64 code)
{
	struct python_code_reader *reader = python_code_reader();
	struct known_code *known = known_code();

	if (!reader || !known ||
	    read_user(reader->code, reader->layout.code_bytecode, (void *)code))
		return OBJECT_UNKNOWN;

	__u64 identity = python_code_identity(reader, code), slot = identity % KNOWN_CODE_OBJECTS;

	if (known->objects[slot].identity != identity) {
		__u64 key = python_announce_code();

		if (!key)
			return OBJECT_UNKNOWN;
		known->objects[slot].identity = identity;
		known->objects[slot].key = key;
	}
	return known->objects[slot].key;
}
