/* A program or library on the reader's own disk. A confined child parses it. */
#pragma once

#include "symbolizer/index/index.h"
#include "symbolizer/indexer.h"

struct binary_file {
	struct input bytes;
	int64_t changed_at;
	char build_id[2 * INDEX_MAX_BUILD_ID + 1];
	struct index *index;
	struct index *debug; /* or NULL */
};

/* -ENOEXEC if it is no ELF file. Close it either way. */
int binary_open(const char *path, struct binary_file *binary);
void binary_close(struct binary_file *binary);

/* From the file itself, or from /usr/lib/debug. */
void binary_load_debug_info(struct binary_file *binary, const char *path);

bool binary_find_symbol(const struct binary_file *binary, uint64_t address, struct symbol *symbol);
bool binary_find_line(const struct binary_file *binary, uint64_t address, struct source_line *line);

/* From the address to the end of its segment. */
struct cursor binary_bytes_at(const struct binary_file *binary, uint64_t address);
