/* Unwind rules from DWARF call frame information: .eh_frame and .debug_frame. */
#pragma once

#include "symbolizer/builder.h"
#include "symbolizer/elf_file.h"

void cfi_add_rules(struct elf_file *file, struct builder *builder);
