/* Finds the parts of Ruby that it does not export, in a file that may be stripped. */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/builder.h"

#define RUBY_LOOP "rb_vm_exec"
#define RUBY_LOOP_BODY "vm_exec_core"

void ruby_detect(const struct elf_file *file, struct builder *builder);
