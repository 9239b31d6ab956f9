/* Reads function names from an ELF file's symbol tables, MiniDebugInfo and PLT. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/elf/folding.h"

/*
 * Adds the functions' symbols to the builder and to `folding`, and their entry points to
 * `function_starts`. Call it after cfi_add_rules(), whose ranges bound the symbols that have no
 * size.
 */
void elf_add_symbols(struct elf_file *file, struct builder *builder, u64_vec *function_starts,
		     struct folding *folding);

/*
 * Names each PLT stub `target@plt`, and adds it to `function_starts`. Call it after
 * elf_add_symbols().
 */
void elf_add_plt_symbols(struct elf_file *file, struct builder *builder, u64_vec *function_starts);

/* Returns the address of a symbol that the file defines, or 0. */
uint64_t elf_symbol_address(const struct elf_file *file, const char *name);
