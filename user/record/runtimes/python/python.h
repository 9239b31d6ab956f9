/* CPython: tells BPF where a release keeps its frames, and names the code that BPF finds. */
#pragma once

#include "record/objects/objects.h"

/* The layout of a release, such as 0x030b07f0, or NULL if it is not supported. */
const struct python_layout *python_layout_of(uint64_t version);

/* Fills in the runtime if the file is a supported interpreter. */
void python_describe(const struct index *index, struct file_info *file);

/* Whether a native function is the interpreter's loop. */
bool python_runs_script(const char *function);

/* Why the file's Python frames cannot be read, or NULL. */
const char *python_advice(const struct index_header *header);

void python_take_code(struct objects *objects, const struct python_code_event *event);

/* The line of the instruction at a byte offset, from a code object's co_linetable. */
int64_t python_line_at(struct cursor table, int first_line, uint64_t offset);
