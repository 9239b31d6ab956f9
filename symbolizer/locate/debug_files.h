/*
 * The search for a binary's debug information, which the recorder and `annotate` share.
 *
 * Unless the binary holds its own, its debug file is looked for in this order:
 *	1. by build ID, under the host's /usr/lib/debug;
 *	2. in the root of the process that runs the binary: by build ID, then by debuglink;
 *	3. on debuginfod servers.
 * The debug information may refer to a dwz file, which holds DWARF that several files share. That
 * is looked for in the same places, with the altlink in place of the debuglink.
 *
 * A file is accepted only if it has the right build ID or, lacking one, the right checksum.
 */
#pragma once

#include "base/common.h"
#include "symbolizer/locate/debuginfod.h"

#define NO_PROCESS_ROOT (-1)

struct debug_search {
	const char *path;	       /* of the binary, as its process sees it */
	const struct elf_links *links; /* of the binary */
	int process_root;	       /* an open folder, or NO_PROCESS_ROOT to skip step 2 */
	struct debuginfod servers;
};

struct debug_files {
	int debug;	/* the debug file, or -1 if the binary holds its own debug information */
	int dwz;	/* the dwz file, or -1 */
	bool lacks_dwz; /* a dwz file is needed, but was not found */
	/*
	 * One of the files came from the process's root. A container can put anything there, so
	 * such a file must name code only for processes that have the same root.
	 */
	bool is_from_process_root;
};

/*
 * Runs the search. Returns 0, -ENOENT if there is no debug information, or another negative errno
 * if a candidate could not be checked. In every case, call debug_files_close() afterwards.
 */
int debug_files_find(const struct debug_search *search, struct debug_files *files);
void debug_files_close(struct debug_files *files);

/*
 * Returns a number that changes when a file appears or changes at a path where steps 1 and 2 look
 * for the debug file. It reads no file, so it is a cheap way to learn when to search again.
 */
uint64_t debug_files_stamp(const struct debug_search *search);
