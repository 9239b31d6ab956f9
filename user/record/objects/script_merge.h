/*
 * Puts an interpreter's frames between the native ones, where BPF had no anchors to place them by.
 * bpf/abi/script_code.h describes the input. This counts from the root, since only the innermost
 * call of an interpreter can be caught before its loop is entered, or after its script has ended.
 */
#pragma once

#include "base/vec.h"
#include "bpf/abi/script_code.h"

typedef VEC(struct frame) frame_vec;

struct script_merge {
	frame_vec frames; /* from the leaf to the root, without the script's */
	enum stack_end end;

	const struct frame *script; /* its first is the one of OBJECT_SCRIPT */
	size_t script_count;
	u32_vec loops; /* the numbers of the frames that are the interpreter's loop */
	bool has_spare_loops;
};

/* Changes `frames` and `end`. */
void script_merge(struct script_merge *merge);
