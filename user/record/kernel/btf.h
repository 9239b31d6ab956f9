/*
 * Finds the BTF that describes the kernel's types. That is the kernel's own if it has one, and
 * otherwise the file of --btf. A file is enough to walk stacks. Task iterators and typed
 * tracepoints attach only by the kernel's own, so counters and the tasks' vitals need that.
 */
#pragma once

#include "base/mem.h"

#define KERNEL_BTF_PATH "/sys/kernel/btf/vmlinux"

bool kernel_has_btf(void);

/* Returns the path to give libbpf, or NULL if there is none. `given` is --btf, or NULL. */
const char *btf_path_for(const char *given);

/* Returns NULL if the file holds a kernel's BTF, or else a clause that says what is wrong. */
const char *btf_why_unreadable(const char *path);
