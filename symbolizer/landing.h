/* The code with which a C++ `throw` or a Rust panic moves on to its handler. */
#pragma once

#include "symbolizer/builder.h"
#include "symbolizer/elf_file.h"

/* For a function whose CFI saves the two registers that carry an exception. */
void landing_add_rules(const struct elf_file *file, struct builder *builder, uint64_t start,
		       uint64_t end);
