/* Where a release of CPython keeps what BPF reads. */
#pragma once

#include "base/cursor.h"
#include "bpf/runtimes/python/abi.h"

/* `runtime` is the initial content of _PyRuntime. False if the release is not understood. */
bool python_find_layout(unsigned minor, struct cursor runtime, struct python_layout *layout);
