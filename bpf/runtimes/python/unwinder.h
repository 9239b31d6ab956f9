/* CPython's program. */
#pragma once

#include "bpf/runtimes/python/frames.h"
#include "bpf/unwind/runtime_kinds.h"

/* `-X perf` puts a copy of one of these between each call and the interpreter. */
#define PYTHON_TRAMPOLINE 0x8348d1ff08ec8348ULL	       /* sub rsp, 8; call rcx; add rsp, 8; ret */
#define PYTHON_FRAMED_TRAMPOLINE 0xc35dd1ffe5894855ULL /* the same, with a frame pointer */
#define PYTHON_ARM64_TRAMPOLINE 0xd63f0060910003fdULL  /* mov x29, sp; blr x3 */
#define PYTHON_TRAMPOLINE_SIZE 11
#define X86_ENDBR_SIZE 4

/* Steps over a trampoline and adds no frame, since the interpreter has listed the function. */
__noinline enum stack_end python_step(void)
{
	struct walk *walk = this_walk();
	__u64 code[3] = {};

	if (!walk)
		return STACK_JIT;

	__u64 pc = walk->registers.pc, sp = walk->registers.value[REGISTER_SP];

	if (UNWIND_ARM64) {
		if (walk->registers.interrupted ||
		    read_user_word(pc - 8) != PYTHON_ARM64_TRAMPOLINE)
			return STACK_NOT_ITS_CODE;
		return_to(walk, stack_word(walk, sp + 8), sp + 16, stack_word(walk, sp));
		return STACK_GOES_ON;
	}
	/* The first trampoline of a mapping has nothing before it. */
	if (read_user(code, sizeof(code), (void *)(pc - PYTHON_TRAMPOLINE_SIZE)))
		read_user((__u8 *)code + PYTHON_TRAMPOLINE_SIZE - 6, 16, (void *)(pc - 6));

	__u32 pushed = 0, has_saved_fp = 0, is_found = 0;

#pragma unroll
	for (int done = -X86_ENDBR_SIZE; done < PYTHON_TRAMPOLINE_SIZE; done++) {
		int word = (PYTHON_TRAMPOLINE_SIZE - done) / 8;
		int shift = (PYTHON_TRAMPOLINE_SIZE - done) % 8 * 8;
		__u64 start = code[word] >> shift | (shift ? code[word + 1] << (64 - shift) : 0);
		__u32 is_plain = start == PYTHON_TRAMPOLINE;
		__u32 is_framed = start == PYTHON_FRAMED_TRAMPOLINE && done < 8;

		is_found |= is_plain | is_framed;
		has_saved_fp |= is_framed & (done > 0 && done < 7);
		pushed |= has_saved_fp | (is_plain & (done > 0 && done < 10));
	}
	if (!is_found)
		return STACK_NOT_ITS_CODE;
	return_to(walk, stack_word(walk, sp + 8ULL * pushed), sp + 8ULL * pushed + 8,
		  has_saved_fp ? stack_word(walk, sp) : walk->registers.value[REGISTER_FP]);
	return STACK_GOES_ON;
}

INTERPRETING_RUNTIME(python)
