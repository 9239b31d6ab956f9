/* CPython's program. It runs once for a sample, when the walk first meets the interpreter. */
#pragma once

#include "bpf/runtimes/python/frames.h"
#include "bpf/unwind/hand_over.h"
#include "bpf/unwind/interpreter_file.h"

static __always_inline void python_unwind(struct walk *walk)
{
	__u64 runtime = 0;
	const struct runtime_info *info = begin_listing(walk, &runtime);

	if (info && !python_list_frames((const struct python_layout *)info->data, runtime))
		walk->interpreted_cut = true;
}

RUNTIME_PROGRAMS(python)
