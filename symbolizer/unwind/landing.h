/* The code with which a C++ `throw` or a Rust panic moves on to its handler. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/builder.h"

/* For a function whose CFI saves the two registers that carry an exception. */
void landing_add_rules(const struct elf_file *file, struct builder *builder, uint64_t start,
		       uint64_t end);
