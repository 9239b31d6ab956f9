/*
 * Reads another process's memory, which is untrusted and changes at any moment. As with a cursor,
 * a read that fails gives zeroes and sets `failed`, so a caller can do many reads and check once.
 */
#pragma once

#include "base/buf.h"

#define MEMORY_LINE_SIZE 1024
#define MEMORY_LINES 128

struct target_memory {
	/* Returns how many bytes it has read. */
	size_t (*fetch)(void *source, void *bytes, size_t size, uint64_t address);
	void *source;
	bool failed;
	uint64_t allowance; /* of bytes and reads. It ends every loop over hostile data */
	uint64_t tags[MEMORY_LINES];
	uint8_t lines[MEMORY_LINES][MEMORY_LINE_SIZE];
};

/* A `fetch` whose source points at a descriptor of /proc/PID/mem. */
size_t memory_fetch_from_file(void *source, void *bytes, size_t size, uint64_t address);

/* Starts a new task: clears `failed`, and renews the allowance. */
void memory_begin(struct target_memory *memory);

/* Small reads come from copies. After this, they show the memory as it is now. */
void memory_refresh(struct target_memory *memory);

bool memory_read(struct target_memory *memory, uint64_t address, void *bytes, size_t size);

/* Appends bytes to `out`. The read fails if there are more than `limit`. */
bool memory_append(struct target_memory *memory, uint64_t address, uint64_t size, size_t limit,
		   struct buf *out);

/* Copies a string that ends in a NUL. It is cut to fit in `room` bytes. Returns `text`. */
char *memory_text(struct target_memory *memory, uint64_t address, char *text, size_t room);

/* An unsigned integer of up to eight bytes. */
static inline uint64_t memory_uint(struct target_memory *memory, uint64_t address, size_t size)
{
	uint64_t value = 0;

	memory_read(memory, address, &value, MIN(size, sizeof(value)));
	return value;
}

static inline uint64_t memory_word(struct target_memory *memory, uint64_t address)
{
	return memory_uint(memory, address, sizeof(uint64_t));
}

static inline int32_t memory_int(struct target_memory *memory, uint64_t address)
{
	return (int32_t)memory_uint(memory, address, sizeof(int32_t));
}

/* For an address that may well be none: it gives 0 then, and leaves `failed` as it was. */
static inline uint64_t memory_peek(struct target_memory *memory, uint64_t address, size_t size)
{
	bool had_failed = memory->failed;
	uint64_t value = memory_uint(memory, address, size);

	memory->failed = had_failed || !memory->allowance;
	return value;
}
