/*
 * Unwinds the JIT frame that a sample or a signal interrupted, in a runtime of which only a perf
 * map is known. Its callers have all made their frames, so the native unwinder can follow those.
 */
#pragma once

#include "bpf/runtimes/perf_map/instructions.h"
#include "bpf/unwind/hand_over.h"
#include "bpf/unwind/native.h"

/* Code that has made no frame keeps its return address where the call left it. */
static __always_inline __u64 frameless_return(struct walk *walk)
{
	__u64 sp = walk->registers.value[REGISTER_SP], word = 0;

	if (UNWIND_ARM64)
		return walk->registers.value[DWARF_ARM64_LR] & CODE_ADDRESS_MASK;
	unwind_read(&walk->memory, sp, &word);
	if (word == walk->registers.value[REGISTER_FP])
		unwind_read(&walk->memory, sp + 8, &word);
	return word;
}

/*
 * The frame pointer of code without a frame is its caller's, and leads past that caller. If the
 * address may be that of a skipped caller, it goes into the stack as a doubt for the recorder.
 */
static __always_inline void add_doubt(struct walk *walk, __u64 address)
{
	__u64 before = 0;

	if (address == walk->registers.pc || !find_code(address - 1))
		return;
	read_user(&before, sizeof(before), (void *)(address - sizeof(before)));
	if (ends_in_call(before) && add_frame(walk, OBJECT_DOUBT, 0))
		add_frame(walk, walk->code.object, address - 1 - walk->code.base);
}

static __always_inline void perf_map_unwind(struct walk *walk)
{
	__u64 pc = walk->registers.pc, code[2] = {};

	read_user(code, sizeof(code), (void *)pc);

	enum jit_position position = jit_position(code[0], code[1]);
	__u64 doubted_return = position == JIT_IN_FRAME ? frameless_return(walk) : 0;

	jit_rule(position, &walk->rule);
	walk->end = step_without_table(walk);
	if (!add_frame(walk, walk->code.object, pc - walk->code.base))
		walk->end = STACK_TOO_DEEP;
	if (doubted_return && walk->end == STACK_GOES_ON)
		add_doubt(walk, doubted_return);
}

RUNTIME_PROGRAMS(perf_map)
