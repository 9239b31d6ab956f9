/* Names, unwind rules, lines and inlined calls of Go code, from its function table. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/builder.h"

/* Both return whether the file has such a table. */
bool go_add_functions(struct elf_file *file, struct builder *builder);
bool go_add_lines(struct elf_file *file, struct builder *builder);
