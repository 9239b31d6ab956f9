#include "record/reader/memory.h"

#include "base/io.h"

/* It is enough for the lines of a very large script, and takes a fraction of a second to use. */
#define ALLOWANCE (128U << 20)
#define COST_OF_READ 16
#define COST_OF_FETCH (4ULL * MEMORY_LINE_SIZE)
#define END_OF_USER_MEMORY (UINT64_C(1) << 56)

size_t memory_fetch_from_file(void *source, void *bytes, size_t size, uint64_t address)
{
	return read_at(*(int *)source, bytes, size, (off_t)address);
}

void memory_begin(struct target_memory *memory)
{
	memory->failed = false;
	memory->allowance = ALLOWANCE;
}

void memory_refresh(struct target_memory *memory)
{
	memset(memory->tags, 0, sizeof(memory->tags));
}

static bool spend(struct target_memory *memory, uint64_t cost)
{
	memory->allowance -= MIN(cost, memory->allowance);
	return memory->allowance;
}

static bool fetch(struct target_memory *memory, uint64_t address, void *bytes, size_t size)
{
	return spend(memory, COST_OF_FETCH + size) && address < END_OF_USER_MEMORY &&
	       memory->fetch(memory->source, bytes, size, address) == size;
}

/* Line 0 is never mapped, so its number can stand for an empty slot. */
static const uint8_t *line_of(struct target_memory *memory, uint64_t address)
{
	uint64_t line = address / MEMORY_LINE_SIZE, slot = (line ^ line >> 8) % MEMORY_LINES;

	if (memory->tags[slot] != line && line)
		memory->tags[slot] = fetch(memory, line * MEMORY_LINE_SIZE, memory->lines[slot],
					   MEMORY_LINE_SIZE)
					     ? line
					     : 0;
	return line && memory->tags[slot] ? memory->lines[slot] : NULL;
}

static bool read_lines(struct target_memory *memory, uint64_t address, uint8_t *bytes, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		size_t offset = (address + done) % MEMORY_LINE_SIZE;
		const uint8_t *line = line_of(memory, address + done);

		part = MIN(size - done, MEMORY_LINE_SIZE - offset);
		if (!line)
			return false;
		memcpy(bytes + done, line + offset, part);
	}
	return spend(memory, COST_OF_READ + size);
}

bool memory_read(struct target_memory *memory, uint64_t address, void *bytes, size_t size)
{
	if (size > MEMORY_LINE_SIZE ? fetch(memory, address, bytes, size)
				    : read_lines(memory, address, bytes, size))
		return true;
	memset(bytes, 0, size);
	memory->failed = true;
	return false;
}

bool memory_append(struct target_memory *memory, uint64_t address, uint64_t size, size_t limit,
		   struct buf *out)
{
	memory->failed |= size > limit;
	return size <= limit && memory_read(memory, address, buf_extend(out, size), size);
}

char *memory_text(struct target_memory *memory, uint64_t address, char *text, size_t room)
{
	size_t length = 0;

	/* No part crosses a page, since the next one may not be mapped. */
	for (size_t part; length < room - 1; length += part) {
		part = MIN(room - 1 - length,
			   MEMORY_LINE_SIZE - (address + length) % MEMORY_LINE_SIZE);
		memory_read(memory, address + length, text + length, part);
		if (memchr(text + length, '\0', part))
			return text;
	}
	text[length] = '\0';
	return text;
}
