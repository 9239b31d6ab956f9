/* Unwind rules from DWARF call frame information: .eh_frame and .debug_frame. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/builder.h"

void cfi_add_rules(struct elf_file *file, struct builder *builder);
