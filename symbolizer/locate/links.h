/* Reads the build ID of an untrusted ELF file, and its links to other files. */
#pragma once

#include "symbolizer/index/format.h"

/*
 * Parses the open file in a confined child process. Returns 0, or -ENOEXEC if the file is at fault.
 * Any other negative errno means that a later try may succeed.
 */
int links_read(int fd, struct elf_links *links);
