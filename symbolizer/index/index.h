/*
 * Looks up addresses in an index. The process that wrote the index may have been taken over by the
 * file that it parsed, so every offset is checked: a bad index gives wrong names at worst.
 *
 * Addresses are link-time addresses. The strings that a lookup returns point into the index, and
 * are valid until it is closed.
 */
#pragma once

#include "base/cursor.h"
#include "symbolizer/index/format.h"

#define MAX_INLINE_DEPTH 64

struct index;

/* Maps the file, or returns NULL if it is not an index. The caller may then close `fd`. */
struct index *index_open(int fd);
void index_close(struct index *index);

/* Verifies the checksum, to catch damage in the cache. This reads the whole file. */
bool index_is_intact(const struct index *index);

/* Returns the header, whose links have passed elf_links_check(). */
const struct index_header *index_header(const struct index *index);
struct cursor index_section(const struct index *index, enum index_section section);

/* Releases the mapped pages. The index stays usable, and pages are read again when needed. */
void index_release_memory(const struct index *index);

/* Converts a file offset to an address. An offset outside every segment is returned as it is. */
uint64_t index_address(const struct index *index, uint64_t offset);

struct symbol {
	const char *name; /* NULL if the function has none */
	uint64_t start;
};

/* Finds the function that holds the address. Returns false if there is none. */
bool index_find_symbol(const struct index *index, uint64_t address, struct symbol *symbol);

/* Returns whether functions share the address: a linker folded them, or a JIT reused it. */
bool index_has_several_names(const struct index *index, uint64_t address);

/* Finds a function in a binary's own index and its debug information's. Either may be NULL. */
bool index_find_function(const struct index *own, const struct index *debug, uint64_t address,
			 struct symbol *symbol);

struct source_line {
	const char *file;
	uint32_t line;
};

/* Finds the source line of the address. Returns false if it is not known. */
bool index_find_line(const struct index *index, uint64_t address, struct source_line *line);

struct inlined_call {
	const char *name;
	struct source_line call;
};

/* Lists the inlined calls around an address, innermost first, and returns their count. */
size_t index_find_inlines(const struct index *index, uint64_t address,
			  struct inlined_call calls[MAX_INLINE_DEPTH]);

/* Makes untrusted links safe to use: ends their strings, and bounds their build IDs' sizes. */
void elf_links_check(struct elf_links *links);
