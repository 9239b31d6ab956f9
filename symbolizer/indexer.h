/*
 * The symbolizer's entry points. Each parses one kind of input into an index (see index/format.h),
 * writes that to the descriptor `out`, and returns 0 or a negative errno.
 *
 * The input may be hostile, so call these only in a confined child process (see base/confine.h).
 */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"
#include "symbolizer/index/format.h"
#include "symbolizer/input.h"

struct builder;
struct elf_file;

/* What the language runtimes add to an index. */
struct index_extensions {
	/* Looks for a runtime in a file whose CFI and symbols have been read. */
	void (*detect)(const struct elf_file *file, struct builder *builder);
	/* Reads a file that is not ELF. False if that has no known format. */
	bool (*index_other_format)(struct cursor file, struct builder *builder);
};

/* Indexes the unwind rules and symbols of a program or library. -ENOEXEC means it is neither. */
int index_binary(struct input binary, const struct index_extensions *extensions, int out);

/*
 * Indexes the lines, inlined calls and symbols of a debug file, or of a binary that holds its own
 * debug information. `dwz_file` holds the DWARF that it shares with other files, or is empty.
 */
int index_debug_info(struct input debug_file, struct input dwz_file, int out);

/* Reads only an ELF file's links to other files, and writes no index. */
int index_read_links(struct input binary, struct elf_links *links);

/* Indexes a perf map, whose lines are `START SIZE NAME`. Of two that overlap, the later wins. */
int index_perf_map(struct input text, int out);

/* Indexes the text of /proc/kallsyms. Returns -EPERM if the kernel has hidden the addresses. */
int index_kallsyms(struct input text, int out);
