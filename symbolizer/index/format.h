/*
 * An index is all that the recorder knows of a binary, a debug file, a perf map
 * or the kernel: a header, then sorted arrays that are searched where they lie.
 * It is a cache, in the host's byte order, and any change needs a new version.
 */
#pragma once

#include <stdint.h>

#include "bpf/abi/unwind_table.h"

#define INDEX_MAGIC "flameidx"
/* Raise it also when the same input gives another index. */
#define INDEX_VERSION 3
#define INDEX_MAX_BUILD_ID 64

enum index_section {
	INDEX_STRINGS,	    /* NUL-terminated; offset 0 is the empty string */
	INDEX_SEGMENTS,	    /* struct index_segment */
	INDEX_SYMBOLS,	    /* spans; the value is a string, empty if only the extent is known */
	INDEX_SHARED_SPANS, /* spans that have several names, at once or one after another */
	INDEX_LINE_SPANS,   /* spans; the value is a number in INDEX_LINES */
	INDEX_LINES,	    /* struct index_line */
	INDEX_INLINE_SPANS, /* spans; the value is the innermost call in INDEX_INLINES */
	INDEX_INLINES,	    /* struct index_inline */
	INDEX_UNWIND,	    /* union unwind_cell */
	INDEX_SECTION_COUNT,
};

/* The spans of a section are sorted by address and do not overlap. */
struct index_span {
	uint64_t start;
	uint32_t size;
	uint32_t value;
};

struct index_segment {
	uint64_t offset, size, address;
};

struct index_line {
	uint32_t file, line;
};

/* In place of the number of a line or an inlined call. */
#define INDEX_NONE UINT32_MAX

struct index_inline {
	uint32_t name;
	uint32_t parent;
	struct index_line call;
};

struct build_id {
	uint32_t size;
	uint8_t bytes[INDEX_MAX_BUILD_ID];
};

/* How an ELF file refers to others. */
struct elf_links {
	struct build_id build_id;
	struct build_id alt_build_id; /* of the dwz file */
	uint32_t debuglink_crc;
	uint32_t has_debug_info;
	char debuglink[256];
	char altlink[512];
	char interpreter[256];
};

enum index_runtime {
	INDEX_RUNTIME_NONE,
	INDEX_RUNTIME_PYTHON,
	INDEX_RUNTIME_PYTHON_FREE_THREADED,
	INDEX_RUNTIME_GREENLET,
};

/* The kernel's variables are listed apart, so that no code is ever named after one. */
static inline uint64_t kernel_variable_address(uint64_t address)
{
	return address ^ UINT64_C(1) << 63;
}

struct index_header {
	char magic[8];
	uint64_t checksum; /* of all that follows */
	uint32_t version;
	uint32_t runtime;
	uint64_t runtime_version;
	uint64_t runtime_address;	   /* of its state */
	uint64_t kernel_start, kernel_end; /* of its own code, without modules */
	struct elf_links links;
	struct unwind_layout unwind;
	struct {
		uint64_t offset, size;
	} sections[INDEX_SECTION_COUNT];
};
