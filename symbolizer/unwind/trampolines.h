/* Unwind rules for the C libraries' signal returns and context starts, which no CFI describes. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/builder.h"

/* Call it after CFI and symbols are read. */
void trampolines_add(const struct elf_file *file, struct builder *builder);
