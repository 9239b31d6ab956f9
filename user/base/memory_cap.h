/* How much memory this process may use, by its resource limits and its cgroup (v2). */
#pragma once

#include "base/mem.h"

uint64_t memory_cap(void);
