/* Source lines and inlined calls from DWARF, through libdw. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/elf/folding.h"

/* `alt` is the dwz file, or NULL. With `skip_go`, Go's units are left to its own table. */
void dwarf_add_lines(struct elf_file *file, struct elf_file *alt, bool skip_go,
		     struct builder *builder, struct folding *folding);
