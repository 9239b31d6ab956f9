/*
 * Gives an interpreter's function its key, as bpf/abi/script_code.h describes. Copying its names
 * and lines takes long, so each CPU remembers keys by an identity that is quick to work out. The
 * addresses of freed code are used again, so an identity must cover the name's text as well.
 */
#pragma once

#include "bpf/abi/script_code.h"
#include "bpf/unwind/walk.h"

#define KNOWN_FUNCTIONS 2048
#define HASHED_WORDS 8
#define HASHED_BYTES (HASHED_WORDS * sizeof(__u64))

struct script_writer {
	__u64 sample[HASHED_WORDS];
	__u64 has_failed;
	struct script_code_event event;
	__u8 padding[HASHED_BYTES];
};

struct known_function {
	__u64 identity, key;
};

struct known_functions {
	struct known_function all[KNOWN_FUNCTIONS];
};

PER_CPU(struct script_writer, script_writer)
PER_CPU(struct known_functions, known_functions)

static __always_inline struct known_function *known_function(__u64 identity)
{
	struct known_functions *known = known_functions();

	return known ? &known->all[identity % KNOWN_FUNCTIONS] : NULL;
}

/* Returns the key of the function with this identity, or 0 if it must be announced. */
static __always_inline __u64 recall_script_code(__u64 identity)
{
	const struct known_function *known = known_function(identity);

	return known && known->identity == identity + state.object_generation ? known->key : 0;
}

/* Adds a text's size and its last bytes to an identity. */
__noinline __u64 hash_user_text(__u64 hash, __u64 address, __u64 size)
{
	struct script_writer *writer = script_writer();
	__u64 hashed = size;

	if (!writer)
		return 0;
	OPAQUE(hashed);
	if (hashed > HASHED_BYTES)
		hashed = HASHED_BYTES;
	__builtin_memset(writer->sample, 0, sizeof(writer->sample));
	read_user(writer->sample, hashed, (void *)(address + size - hashed));
	for (int i = 0; i < HASHED_WORDS; i++)
		hash = (hash << 7 | hash >> 57) + writer->sample[i] * GOLDEN_RATIO;
	return hash_add(hash, size);
}

/* Starts an event. Its parts must then be added in their order. */
__noinline int begin_script_code(__u32 runtime, __u32 form, __u32 first_line)
{
	struct script_writer *writer = script_writer();

	if (!writer)
		return 0;
	writer->has_failed = false;
	writer->event.header = (struct event_header){ .kind = EVENT_SCRIPT_CODE };
	__builtin_memset(writer->event.sizes, 0, sizeof(writer->event.sizes));
	writer->event.runtime = runtime;
	writer->event.form = form;
	writer->event.first_line = (__s32)first_line;
	return 0;
}

/* For a text whose end is marked by a NUL. */
#define UNTIL_NUL (~0ULL)

/* Copies one part from user memory. Of a long text it keeps the end, which says more in a path. */
__noinline int add_script_part(__u64 part, __u64 address, __u64 size)
{
	struct script_writer *writer = script_writer();

	if (!writer || part >= SCRIPT_PART_COUNT)
		return 0;

	struct script_code_event *event = &writer->event;
	__u64 used = event->header.size;

	OPAQUE(used);
	if (used > SCRIPT_LINES * SCRIPT_TEXT_SIZE)
		return 0;
	if (size == UNTIL_NUL) {
		long copied = read_user_text(event->data + used, SCRIPT_TEXT_SIZE, (void *)address);

		writer->has_failed |= copied <= 0;
		size = copied > 0 ? copied - 1 : 0;
	} else {
		if (part != SCRIPT_LINES && size > SCRIPT_TEXT_SIZE) {
			address += part == SCRIPT_LINE_INDEX ? 0 : size - SCRIPT_TEXT_SIZE;
			size = SCRIPT_TEXT_SIZE;
		}
		OPAQUE(size);
		if (size > SCRIPT_LINES_SIZE)
			size = SCRIPT_LINES_SIZE;
		writer->has_failed |= size && read_user(event->data + used, size, (void *)address);
	}
	event->sizes[part] = size;
	event->header.size += size;
	return 0;
}

LOOP_STEP(hash_script_code)
{
	struct script_writer *writer = script_writer();
	__u64 at = step * HASHED_BYTES;

	OPAQUE(at);
	if (!writer || at >= sizeof(writer->event.data))
		return 1;
	for (int i = 0; i < HASHED_WORDS; i++)
		writer->event.header.key =
			hash_add(writer->event.header.key, ((__u64 *)(writer->event.data + at))[i]);
	return 0;
}

/* Sends the event, unless the recorder has it. Returns its key, or OBJECT_UNKNOWN. */
__noinline __u64 announce_script_code(__u64 identity)
{
	struct script_writer *writer = script_writer();
	struct known_function *known = known_function(identity);

	if (!writer || !known || writer->has_failed)
		return OBJECT_UNKNOWN;

	struct script_code_event *event = &writer->event;
	const __u64 *head = (const __u64 *)event->sizes;
	__u64 size = event->header.size;

	OPAQUE(size);
	if (size > sizeof(event->data))
		return OBJECT_UNKNOWN;
	__builtin_memset(event->data + size, 0, HASHED_BYTES);
	event->header.key = hash_add(hash_add(EVENT_SCRIPT_CODE, head[0]), head[1]);
	LOOP((size + HASHED_BYTES - 1) / HASHED_BYTES, sizeof(event->data) / HASHED_BYTES,
	     hash_script_code, NULL);
	if (!was_sent(event->header.key) &&
	    !send_once(&event->header, offsetof(struct script_code_event, data) + size, false))
		return OBJECT_UNKNOWN;
	*known = (struct known_function){ identity + state.object_generation, event->header.key };
	return event->header.key;
}
