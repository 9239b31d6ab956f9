/* Runs the programs of bpf/programs/inspect.bpf.c, which look at the kernel before recording. */
#pragma once

#include "base/mem.h"

/*
 * Whether the BTF leads to the right fields of this process's task and address space. Another
 * kernel's seldom does, but that only a few fields agree is no proof that all do.
 */
bool inspect_types_fit(const char *btf_path);

/*
 * Whether the kernel's code in that range reads a task's pagefault_disabled. It is false if the
 * code cannot be read.
 */
bool inspect_code_reads_pagefault_flag(const char *btf_path, uint64_t start, uint64_t size);
