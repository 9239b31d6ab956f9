/* Finds where functions begin that have neither a symbol nor CFI. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/spans.h"

/* `described` is the code that has CFI. The caller frees the result, which may have repeats. */
u64_vec entry_points_find(struct elf_file *file, const span_vec *described);
