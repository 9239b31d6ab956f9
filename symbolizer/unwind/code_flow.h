/* Unwind rules for code that has no CFI, worked out from its instructions. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/builder.h"

/* `starts` holds addresses that are known to be entered by a call. */
void code_flow_add_rules(struct elf_file *file, struct builder *builder, const u64_vec *starts);
