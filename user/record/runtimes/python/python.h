/* What the recorder knows of CPython's releases and of their data. */
#pragma once

#include "base/cursor.h"
#include "bpf/runtimes/python/abi.h"

/* The layout of a release, such as 0x030b07f0, or NULL if it is not supported. */
const struct python_layout *python_layout_of(uint64_t version);

/* The line of the instruction at a byte offset, from a code object's co_linetable. */
int64_t python_line_at(struct cursor table, int first_line, uint64_t offset);
