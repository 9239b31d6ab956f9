/*
 * Guards the code with which a C++ `throw` or a Rust panic jumps to its handler. The CFI is wrong
 * there, and would lead to callers that do not exist.
 */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/builder.h"

/*
 * Marks that code as UNWIND_UNSUPPORTED within one function. Call it for each function whose CFI
 * saves the two registers that carry an exception.
 */
void landing_add_rules(const struct elf_file *file, struct builder *builder, uint64_t start,
		       uint64_t end);
