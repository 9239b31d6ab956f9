/*
 * A dead object stays readable, while what it points to may have become something else. So a
 * function counts only if its script still lists it, and its isolate still lists that script. The
 * collector clears both lists before it lets any memory be used again.
 */
#pragma once

#include "record/runtimes/v8/heap.h"

bool function_lives(const struct heap *heap, uint64_t shared, uint32_t literal_id, uint64_t script);
