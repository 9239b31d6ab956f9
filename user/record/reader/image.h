/*
 * The symbols that a loaded program or library exports. They are read from the process's memory, so
 * they are those of the version that runs, whatever has become of its file.
 */
#pragma once

#include "record/reader/memory.h"

struct image {
	struct target_memory *memory;
	uint64_t bias; /* from a link-time address to one in memory */
	uint64_t symbols, names, hashes, old_hashes;
	uint64_t frame_index; /* its .eh_frame_hdr, or 0 */
};

/* `start` is where the file's first byte is mapped. False if that is no dynamic ELF file. */
bool image_open(struct image *image, struct target_memory *memory, uint64_t start);

/* Returns the symbol's address in the process, or 0. */
uint64_t image_symbol(const struct image *image, const char *name);
