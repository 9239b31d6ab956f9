/* CPython's tables of lines. */
#pragma once

#include "base/cursor.h"
#include "bpf/runtimes/python/abi.h"

/* The line of the instruction at a byte offset in the bytecode, or 0. */
int64_t python_line_at(enum python_lines kind, struct cursor table, int first_line,
		       uint64_t offset);
