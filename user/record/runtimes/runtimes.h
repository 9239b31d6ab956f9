/* All runtimes, as bpf/abi/runtimes.h lists them. The rest of the recorder knows none by name. */
#pragma once

#include "record/objects/core/runtime.h"

/* It ends in NULL. */
extern const struct runtime *const all_runtimes[];

/* What the helper's processes call to reach the runtimes. */
extern const struct runtime_calls runtime_calls;

/* index_binary(), with a look at the file for every runtime. */
int runtimes_index_binary(struct input binary, int out);
