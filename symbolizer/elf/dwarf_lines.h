/* Reads source lines and inlined calls from DWARF, through libdw. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/elf/folding.h"

/*
 * Adds the file's lines and inlined calls to the builder, and lists its functions in `folding`.
 * `alt` is the dwz file, or NULL. Set `skip_go` if Go's own line table has already covered the Go
 * code.
 */
void dwarf_add_lines(struct elf_file *file, struct elf_file *alt, bool skip_go,
		     struct builder *builder, struct folding *folding);
