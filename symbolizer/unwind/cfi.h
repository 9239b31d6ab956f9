/* Turns DWARF call frame information (CFI) into unwind rules. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/builder.h"

/*
 * Adds the rules from .eh_frame and .debug_frame, and records the range of each function that they
 * describe. Code whose CFI cannot be understood is marked UNWIND_UNSUPPORTED.
 */
void cfi_add_rules(struct elf_file *file, struct builder *builder);
