/* What C libraries, interpreters and JIT runtimes do that no CFI describes. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/builder.h"

/* Call it after CFI and symbols are read. */
void runtimes_add(struct elf_file *file, struct builder *builder);
