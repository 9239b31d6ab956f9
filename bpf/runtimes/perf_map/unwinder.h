/*
 * Unwinds the JIT frame that a sample or a signal interrupted, in a runtime of which only a perf
 * map is known. Its callers have all made their frames, so the native unwinder can follow those.
 */
#pragma once

#include "bpf/runtimes/perf_map/instructions.h"
#include "bpf/runtimes/perf_map/sljit.h"
#include "bpf/unwind/runtime_kinds.h"
#include "bpf/unwind/script_code.h"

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

#define MAX_JIT_FRAME_SIZE (1 << 20)
#define WORDS_SEARCHED_FOR_INTERPRETER 24

/* A loop that an interpreter has compiled may never be sampled in the interpreter's own file. */
LOOP_STEP(look_for_interpreter)
{
	struct walk *walk = this_walk();

	return !walk || (is_return_address(stack_word(walk, walk->registers.value[REGISTER_SP] +
								    8ULL * step)) &&
			 remember_interpreter(walk));
}

static __always_inline bool has_frame_record(struct walk *walk)
{
	__u64 fp = walk->registers.value[REGISTER_FP];

	return fp - walk->registers.value[REGISTER_SP] < MAX_JIT_FRAME_SIZE &&
	       follows_call(stack_word(walk, fp + 8) & CODE_ADDRESS_MASK);
}

/* Returns whether the frame has been dealt with. */
__noinline int step_frameless_jit(void)
{
	struct walk *walk = this_walk();

	if (!walk || has_frame_record(walk))
		return false;
	if (sljit_step()) {
		begin_script_code(RUNTIME_PERF_MAP, 0, 0);
		if (!add_frame(walk, announce_script_code(RUNTIME_PERF_MAP), 0))
			walk->end = STACK_TOO_DEEP;
		return true;
	}
	if (hinted_runtime())
		return false;
	if (!find_code(TASK_FIELD(typed_task(), mm, start_code)) || !remember_interpreter(walk))
		LOOP(WORDS_SEARCHED_FOR_INTERPRETER, WORDS_SEARCHED_FOR_INTERPRETER,
		     look_for_interpreter, NULL);
	return hinted_runtime() != RUNTIME_NATIVE;
}

static __always_inline void perf_map_unwind(struct walk *walk)
{
	__u64 pc = walk->registers.pc, code[2] = {};

	if (step_frameless_jit() || !find_code(pc))
		return;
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

UNWINDING_RUNTIME(perf_map)
