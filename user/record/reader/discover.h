/* Looks for a runtime in a process, and for the layout of that runtime's structures. */
#pragma once

#include "record/reader/reader.h"

/*
 * Has a confined child write a struct discovery to the file `out`. Returns a descriptor of the
 * process's memory, or a negative errno. The descriptor never leads to a later process of that PID.
 */
int discover_runtime(reader_finder *reader_of, uint32_t pid, int out);

/* Its two steps. The first lists where the process's programs and libraries begin. */
u64_vec discover_images(uint32_t pid);
void discover_in_images(reader_finder *reader_of, const u64_vec *starts,
			struct target_memory *memory, struct discovery *found);

/* Reads what the child wrote, which is not to be trusted. False if it makes no sense. */
bool discovery_read(int file, struct discovery *found);
