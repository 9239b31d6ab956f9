/*
 * Opens a program or library on the disk of the host that reads the profile. The file is untrusted,
 * so a confined child process parses it.
 */
#pragma once

#include "symbolizer/index/index.h"
#include "symbolizer/indexer.h"

struct binary_file {
	struct input bytes;
	int64_t changed_at;
	char build_id[2 * INDEX_MAX_BUILD_ID + 1];
	struct index *index;
	struct index *debug; /* NULL if no debug information was loaded. */
};

/*
 * Maps and indexes the file. Returns 0 or a negative errno, which is -ENOEXEC if it is not ELF.
 * Close the binary either way.
 */
int binary_open(const char *path, struct binary_file *binary);
void binary_close(struct binary_file *binary);

/* Loads debug information from the file at `path` itself, or from its separate debug file. */
void binary_load_debug_info(struct binary_file *binary, const char *path);

/* These look up an address, and return false if the binary does not describe it. */
bool binary_find_symbol(const struct binary_file *binary, uint64_t address, struct symbol *symbol);
bool binary_find_line(const struct binary_file *binary, uint64_t address, struct source_line *line);

/* Returns the bytes from the address to the end of its segment, or none if it is in no segment. */
struct cursor binary_bytes_at(const struct binary_file *binary, uint64_t address);
