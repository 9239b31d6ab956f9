/* Unwind rules for V8's built-ins, which its own compiler makes, and which have no CFI. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/builder.h"

/* Adds the rules for the built-ins in that range, and a nameless symbol for each. */
void builtins_add_rules(const struct elf_file *file, struct builder *builder, uint64_t start,
			uint64_t end);
