/* Works out unwind rules for code that has no CFI, by following its instructions. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/builder.h"

/*
 * Adds rules for the functions that cfi_add_rules() did not describe, so call it after that.
 * `starts` holds addresses that are known to be the entry points of functions.
 */
void code_flow_add_rules(struct elf_file *file, struct builder *builder, const u64_vec *starts);
