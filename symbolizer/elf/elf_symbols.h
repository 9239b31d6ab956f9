/* Function names from an ELF file's symbol tables, MiniDebugInfo and PLT. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/elf/folding.h"

/* Call it after the CFI is read, which bounds symbols that have no size. */
void elf_add_symbols(struct elf_file *file, struct builder *builder, u64_vec *function_starts,
		     struct folding *folding);

/* Names each stub `target@plt`. */
void elf_add_plt_symbols(struct elf_file *file, struct builder *builder, u64_vec *function_starts);

/* The address of a symbol that the file defines, or 0. */
uint64_t elf_symbol_address(const struct elf_file *file, const char *name);
