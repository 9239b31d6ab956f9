/* Finds out how much memory this process may use. */
#pragma once

#include "base/mem.h"

/*
 * Returns, in bytes, the lowest of the process's resource limits and the memory.max of its cgroup
 * (v2) and that cgroup's ancestors. Returns UINT64_MAX if there is no limit.
 */
uint64_t memory_cap(void);
