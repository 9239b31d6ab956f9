/* The BPF unwinder's stepping code, built for the host, and indexes made in this process. */
#pragma once

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/io.h"
#include "bpf/unwind/step.h"
#include "symbolizer/index/index.h"
#include "symbolizer/indexer.h"

struct unwind_memory {
	pid_t pid;
};

static inline bool unwind_read(struct unwind_memory *memory, __u64 address, __u64 *value)
{
	struct iovec to = { value, sizeof(*value) }, from = { (void *)address, sizeof(*value) };

	return process_vm_readv(memory->pid, &to, 1, &from, 1, 0) == sizeof(*value);
}

static inline bool unwind_peek(struct unwind_memory *memory, __u64 address, __u64 *value)
{
	return unwind_read(memory, address, value);
}

static inline const union unwind_cell *unwind_cell_at(void *arena, __u32 index)
{
	struct cursor rest =
		cursor_from(*(struct cursor *)arena, index * sizeof(union unwind_cell));

	return cursor_take(&rest, sizeof(union unwind_cell));
}

static inline struct unwind_rule rule_for_offset(const struct index *index, uint64_t offset)
{
	struct cursor table = index_section(index, INDEX_UNWIND);
	const struct unwind_rule *rule =
		unwind_find_rule(&table, 0, &index_header(index)->unwind, offset);

	return rule ? *rule : (struct unwind_rule){};
}

static inline void close_index(struct index **index)
{
	index_close(*index);
}

/* Runs one of the symbolizer's parsers. NULL if it refuses the input. */
static inline struct index *index_from(int (*parse)(struct input input, int out), const void *bytes,
				       size_t size)
{
	autofree char *copy = must_calloc(size, 1);
	autoclose int out = memfd_create("index", 0);

	memcpy(copy, bytes, size);
	return parse((struct input){ copy, size }, out) ? NULL : index_open(out);
}

static inline struct index *index_from_file(int (*parse)(struct input input, int out),
					    const char *path)
{
	autoclose int file = open(path, O_RDONLY);
	autobuf struct buf bytes = {};

	return read_all(file, SIZE_MAX, &bytes) ? NULL : index_from(parse, bytes.at, bytes.len);
}

static inline int index_own_debug_info(struct input input, int out)
{
	return index_debug_info(input, (struct input){}, out);
}
