/* Finds the WebAssembly functions that run at an address, and their names. */
#pragma once

#include "record/runtimes/v8/heap.h"

/* The question's owner is an instance of the module. */
bool describe_wasm(const struct heap *heap, const struct v8_question *question,
		   struct description *description);
