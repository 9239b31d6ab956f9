/*
 * Reads an index. Its author may have been taken over by the file it parsed, so
 * every offset is checked: a bad index gives wrong names, and nothing worse.
 */
#pragma once

#include "base/cursor.h"
#include "symbolizer/index/format.h"

#define MAX_INLINE_DEPTH 64

struct index;

/* Maps the file. The descriptor is not needed afterwards. NULL if it is no index. */
struct index *index_open(int fd);
void index_close(struct index *index);

/* Reads the whole file, to catch damage in the cache. */
bool index_is_intact(const struct index *index);

/* Its strings end in a NUL, and its build IDs fit their arrays. */
const struct index_header *index_header(const struct index *index);
struct cursor index_section(const struct index *index, enum index_section section);

/* Gives the mapped pages back. They are read again when needed. */
void index_release_memory(const struct index *index);

/* The link-time address of a file offset, or the offset itself if no segment holds it. */
uint64_t index_address(const struct index *index, uint64_t offset);

struct symbol {
	const char *name; /* NULL if the function has none */
	uint64_t start;
};

bool index_find_symbol(const struct index *index, uint64_t address, struct symbol *symbol);

bool index_has_several_names(const struct index *index, uint64_t address);

/* A symbol from a binary's index and that of its debug information. Either may be NULL. */
bool index_find_function(const struct index *own, const struct index *debug, uint64_t address,
			 struct symbol *symbol);

struct source_line {
	const char *file;
	uint32_t line;
};

bool index_find_line(const struct index *index, uint64_t address, struct source_line *line);

struct inlined_call {
	const char *name;
	struct source_line call;
};

/* Lists the inlined calls around an address, innermost first, and counts them. */
size_t index_find_inlines(const struct index *index, uint64_t address,
			  struct inlined_call calls[MAX_INLINE_DEPTH]);

/* Makes links that came from a confined process safe to use. */
void elf_links_check(struct elf_links *links);
