/* Reads an assembly: a PE file with the metadata that the standard ECMA-335 describes. */
#pragma once

#include "record/reader/memory.h"

#define METADATA_TABLES 64
#define MAX_METADATA_COLUMNS 9

struct assembly_section {
	uint32_t size, address, file_size, file_offset, flags;
};

struct assembly {
	struct target_memory *memory;
	uint64_t start;
	bool is_mapped; /* its sections lie at their addresses, and not as they do in the file */
	uint16_t machine;
	uint32_t stamp;
	struct assembly_section sections[16];
	uint64_t runtime_header;

	uint64_t strings;
	uint8_t heap_flags;
	uint32_t rows[METADATA_TABLES];
	struct {
		uint64_t start;
		uint8_t columns[MAX_METADATA_COLUMNS +
				1]; /* their offsets, and then a row's size */
	} tables[METADATA_TABLES];
};

/* False unless the memory at `start` holds an assembly, either as its file or mapped. */
bool assembly_open(struct assembly *assembly, struct target_memory *memory, uint64_t start);

/* Where an address that is relative to the image lies in memory, or 0. */
uint64_t assembly_locate(const struct assembly *assembly, uint32_t address);

/*
 * Appends a name such as `Shop.Cart+Item.Total`. Returns the row of the method's type, or 0 if
 * there is no such method.
 */
uint32_t assembly_name_method(const struct assembly *assembly, uint32_t method, struct buf *name);
