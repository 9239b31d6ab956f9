/* Ruby's program. */
#pragma once

#include "bpf/runtimes/ruby/frames.h"
#include "bpf/unwind/runtime_kinds.h"

/* The registers that the entry of YJIT's code saves, and those that its stubs do. */
#define YJIT_MAX_FRAME_WORDS 32

struct yjit_search {
	__u64 code_start, code_size; /* of the interpreter */
	__u64 slot;
};

PER_CPU(struct yjit_search, yjit_search)

LOOP_STEP(yjit_find_return)
{
	struct yjit_search *search = yjit_search();
	struct walk *walk = this_walk();

	if (!search || !walk)
		return 1;

	__u64 slot = walk->registers.value[REGISTER_SP] + 8ULL * step;
	__u64 word = stack_word(walk, slot);

	if (word - search->code_start >= search->code_size || !follows_call(word))
		return 0;
	search->slot = slot;
	return 1;
}

/*
 * Ruby's calls make no native frames, so all of YJIT's code runs in the frame of its entry. That
 * holds only registers that were pushed, and nothing that earlier calls have left. So the first
 * return address into the interpreter is its own. Other JIT code has a caller in another file.
 */
__noinline enum stack_end ruby_step(void)
{
	struct yjit_search *search = yjit_search();
	struct walk *walk = this_walk();

	if (!search || !walk || !walk->counted_count || !recall_interpreter(walk))
		return STACK_NOT_ITS_CODE;

	__u64 fp = walk->registers.value[REGISTER_FP];

	*search = (struct yjit_search){ walk->code.start, walk->code.size };
	LOOP(YJIT_MAX_FRAME_WORDS, YJIT_MAX_FRAME_WORDS, yjit_find_return, NULL);

	bool has_record = fp == search->slot - 8;

	if (!search->slot || (UNWIND_ARM64 && !has_record) ||
	    (!has_record && fp - walk->registers.value[REGISTER_SP] <
				    search->slot - walk->registers.value[REGISTER_SP]))
		return STACK_NOT_ITS_CODE;
	return_to(walk, stack_word(walk, search->slot), search->slot + 8,
		  has_record ? stack_word(walk, fp) : fp);
	return STACK_GOES_ON;
}

INTERPRETING_RUNTIME(ruby)
