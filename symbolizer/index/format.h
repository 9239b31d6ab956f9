/*
 * The format of an index, which holds all that flamelog knows about one binary, debug file, perf
 * map or kernel. A header is followed by sorted arrays, which are searched in place once mapped.
 * An index is only a cache, so it is in the host's byte order and old versions are never read.
 */
#pragma once

#include <stdint.h>

#include "bpf/abi/runtimes.h"
#include "bpf/abi/unwind_table.h"

#define INDEX_MAGIC "flameidx"
/* Raise this when the format changes, and when the same input would give a different index. */
#define INDEX_VERSION 8
#define INDEX_MAX_BUILD_ID 64

enum index_section {
	INDEX_STRINGS,	    /* NUL-terminated; offset 0 is the empty string */
	INDEX_SEGMENTS,	    /* struct index_segment */
	INDEX_SYMBOLS,	    /* spans; the value is a name's offset, or 0 if it has none */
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

/* An executable segment, which maps file offsets to link-time addresses. */
struct index_segment {
	uint64_t offset, size, address;
};

/* `file` is an offset in INDEX_STRINGS. */
struct index_line {
	uint32_t file, line;
};

/* Stands in for the number of a line or of an inlined call, where there is none. */
#define INDEX_NONE UINT32_MAX

/* An inlined call: the callee's name, the inlined call that encloses it, and the call's line. */
struct index_inline {
	uint32_t name;
	uint32_t parent;
	struct index_line call;
};

struct build_id {
	uint32_t size;
	uint8_t bytes[INDEX_MAX_BUILD_ID];
};

/* An ELF file's build ID, and its references to its debug file, dwz file and dynamic linker. */
struct elf_links {
	struct build_id build_id;
	struct build_id alt_build_id; /* of the dwz file */
	uint32_t debuglink_crc;
	uint32_t has_debug_info;
	char debuglink[256];
	char altlink[512];
	char interpreter[256];
};

/* What a runtime has found out about one of its own files. All 0 for any other file. */
struct index_runtime {
	uint32_t id;   /* enum runtime_id */
	uint32_t role; /* enum file_role */
	uint64_t
		state_address; /* of its global state; 0 for an interpreter that is not supported */
	uint64_t data[RUNTIME_DATA_SIZE / sizeof(uint64_t)]; /* for its BPF program */
	char version[32];				     /* for people */
};

/* A kernel variable is indexed with its top bit flipped, so that no code is named after it. */
static inline uint64_t kernel_variable_address(uint64_t address)
{
	return address ^ UINT64_C(1) << 63;
}

struct index_header {
	char magic[8];
	uint64_t checksum; /* of all that follows */
	uint32_t version;
	uint32_t unused;
	struct index_runtime runtime;
	uint64_t kernel_start, kernel_end; /* of its own code, without modules */
	struct elf_links links;
	struct unwind_layout unwind;
	struct {
		uint64_t offset, size;
	} sections[INDEX_SECTION_COUNT];
};
