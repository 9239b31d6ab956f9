/* Finds the functions that run at a position in V8's bytecode or compiled code. */
#pragma once

#include "record/runtimes/v8/heap.h"

bool describe_interpreted(const struct heap *heap, const struct v8_question *question,
			  struct description *description);

/* Also for a frame that is no function's, or for code that has none. */
bool describe_compiled(const struct heap *heap, const struct v8_question *question,
		       struct description *description);
