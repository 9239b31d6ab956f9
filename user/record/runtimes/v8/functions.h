/* Reads the name, file and line of a JavaScript function, from its SharedFunctionInfo. */
#pragma once

#include "record/runtimes/v8/heap.h"

/* What v8_identity() gives for the function, or 0 if the object is none. */
uint64_t function_identity(const struct heap *heap, uint64_t shared);

/* Adds its frame. A position outside the function gives the line on which it begins. */
void function_describe(const struct heap *heap, uint64_t shared, int32_t position,
		       struct description *description);
