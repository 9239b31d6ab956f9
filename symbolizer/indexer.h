/*
 * The symbolizer's parsers, as functions from bytes to an index. Their input
 * may be hostile, so the recorder calls them only in a confined process.
 * Each writes the index to `out`, and returns 0 or a negative errno.
 */
#pragma once

#include "base/buf.h"
#include "symbolizer/index/format.h"

/* Bytes that a parser may change. */
struct input {
	char *bytes;
	size_t size;
};

/* Unwind rules and symbols of an executable or library. -ENOEXEC if it is not ELF. */
int index_binary(struct input binary, int out);

/* Lines, inlined calls and symbols of a debug file, or of a binary that has its own. */
int index_debug_info(struct input debug_file, struct input dwz_file, int out);

int index_read_links(struct input binary, struct elf_links *links);

/* Lines of `START SIZE NAME`. Where entries overlap, the later one wins. */
int index_perf_map(struct input text, int out);

/* The text of /proc/kallsyms. -EPERM if its addresses are hidden. */
int index_kallsyms(struct input text, int out);
