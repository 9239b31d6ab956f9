/*
 * Steps over .NET's JIT code. Code that was compiled ahead of time has a table like any file's,
 * which user/record/runtimes/dotnet/ready_to_run.c makes.
 */
#pragma once

#include "bpf/runtimes/dotnet/instructions.h"
#include "bpf/runtimes/dotnet/methods.h"
#include "bpf/unwind/runtime_kinds.h"

#define DOTNET_KNOWN_CALLS 512
#define DOTNET_MAX_FUNCTIONS 256
#define DOTNET_FUNCTION_SIZE (UNWIND_ARM64 ? 8ULL : 12ULL)

struct dotnet_call {
	__u64 tag;
	struct frame frame;
	struct unwind_rule rule;
};

/* A method has one function for itself, and one for each handler of exceptions. */
struct dotnet_unwinder {
	__u64 functions, base;
	struct {
		__u32 start, end, codes; /* from `base`. arm64 has only the first */
	} function;
	__u32 is_handler;
	__u64 cursor, cursor_end;
	struct dotnet_frame frame;
	struct dotnet_call calls[DOTNET_KNOWN_CALLS];
};

PER_CPU(struct dotnet_unwinder, dotnet_unwinder)

LOOP_STEP(dotnet_next_function)
{
	struct dotnet_unwinder *unwinder = dotnet_unwinder();
	struct dotnet_finder *finder = dotnet_finder();

	if (!unwinder || !finder)
		return 1;

	__u64 entry = unwinder->functions + step * DOTNET_FUNCTION_SIZE;

	if (unwinder->base + read_user_int(entry) > finder->address)
		return 1;
	unwinder->is_handler = step;
	return read_user(&unwinder->function, DOTNET_FUNCTION_SIZE, (void *)entry) != 0;
}

LOOP_STEP(dotnet_next_prologue_step)
{
	struct dotnet_unwinder *unwinder = dotnet_unwinder();
	struct walk *walk = this_walk();

	if (!unwinder || !walk || unwinder->cursor >= unwinder->cursor_end)
		return 1;

	__u64 left = unwinder->cursor_end - unwinder->cursor;
	__u64 code = dotnet_read_code(unwinder->cursor, left < 6 ? left : 6);
	__u64 offset = walk->registers.pc - unwinder->base - unwinder->function.start;

	unwinder->cursor +=
		UNWIND_ARM64 ? 4 : 2ULL * dotnet_x86_apply(&unwinder->frame, code, offset);
	return UNWIND_ARM64 && dotnet_arm64_apply(&unwinder->frame, code, unwinder->is_handler);
}

LOOP_STEP(dotnet_next_pop)
{
	struct dotnet_unwinder *unwinder = dotnet_unwinder();
	__u32 size =
		unwinder ? dotnet_x86_pop(&unwinder->frame, dotnet_read_code(unwinder->cursor, 1))
			 : 0;

	if (size)
		unwinder->cursor += size;
	return !size;
}

/* If the pc is in an epilogue, this sets the frame to what is left of it. */
static __always_inline bool dotnet_is_leaving(struct dotnet_unwinder *unwinder, __u64 pc)
{
	__u64 start = unwinder->base + unwinder->function.start;

	if (UNWIND_ARM64)
		return pc >= start + 8 &&
		       dotnet_arm64_leaves(&unwinder->frame, read_user_int(pc - 8),
					   read_user_int(pc - 4), read_user_int(pc));
	unwinder->frame = (struct dotnet_frame){};
	unwinder->cursor = pc;
	LOOP(DOTNET_MAX_POPS, DOTNET_MAX_POPS, dotnet_next_pop, NULL);
	return dotnet_x86_leaves(dotnet_read_code(unwinder->cursor, 1), unwinder->cursor - start,
				 unwinder->function.end - unwinder->function.start);
}

/* Sets walk->rule for the method that was found. False if the pc is not in it, but in a stub. */
__noinline int dotnet_find_rule(__u64 header)
{
	struct dotnet_unwinder *unwinder = dotnet_unwinder();
	struct dotnet_finder *finder = dotnet_finder();
	struct walk *walk = this_walk();

	if (!unwinder || !finder || !walk)
		return false;

	__u32 count = read_user_int(header + DOTNET_HEADER_FUNCTION_COUNT);
	__u64 pc = walk->registers.pc;

	unwinder->functions = header + DOTNET_HEADER_FUNCTIONS;
	unwinder->base = finder->start - read_user_int(unwinder->functions);
	finder->has_failed |= !count || count > DOTNET_MAX_FUNCTIONS;
	if (finder->has_failed)
		return true;
	LOOP(count, DOTNET_MAX_FUNCTIONS, dotnet_next_function, NULL);

	__u64 codes = unwinder->base + unwinder->function.codes;
	/* The version, the prologue's size, and the number of codes. */
	__u32 head = UNWIND_ARM64 ? 1 : dotnet_read_code(codes, 4);

	if (!UNWIND_ARM64 && finder->address >= unwinder->base + unwinder->function.end)
		return false;
	finder->has_failed |= (head & 7) != 1;
	if (!walk->registers.interrupted || !dotnet_is_leaving(unwinder, pc)) {
		unwinder->frame = (struct dotnet_frame){};
		unwinder->cursor =
			UNWIND_ARM64 ? unwinder->base + unwinder->function.start : codes + 4;
		unwinder->cursor_end = UNWIND_ARM64 ? pc : codes + 4 + 2ULL * (head >> 16 & 0xff);
		LOOP(DOTNET_MAX_PROLOGUE_STEPS, DOTNET_MAX_PROLOGUE_STEPS,
		     dotnet_next_prologue_step, NULL);
	}
	walk->rule = UNWIND_ARM64 ? dotnet_arm64_rule(&unwinder->frame)
				  : dotnet_x86_rule(&unwinder->frame);
	return true;
}

/* Stubs and the collector's write barrier call nothing, and most make no frame. */
static __always_inline enum stack_end dotnet_step_stub(struct dotnet_finder *finder,
						       struct walk *walk)
{
	__u64 sp = walk->registers.value[REGISTER_SP];
	__u64 caller = UNWIND_ARM64 ? walk->registers.value[DWARF_ARM64_LR] : stack_word(walk, sp);
	bool is_own = finder->section || walk->code.is_jit == JIT_SHARED;

	if (!is_own)
		return STACK_NOT_ITS_CODE;
	dotnet_name_by_form(finder, DOTNET_STUB, 0);
	/* One that looks for an interface's method pushes an argument meanwhile. */
	if (!UNWIND_ARM64 && walk->registers.interrupted && !follows_call(caller))
		caller = stack_word(walk, sp += 8);
	/*
	 * The stub that counts a method's calls saves no more than a return address, when it
	 * calls.
	 */
	if ((UNWIND_ARM64 && !walk->registers.interrupted) || !follows_call(caller))
		return add_frame(walk, finder->frame.object, 0) ? STACK_JIT : STACK_TOO_DEEP;
	return_to(walk, caller, sp + (UNWIND_ARM64 ? 0 : 8), walk->registers.value[REGISTER_FP]);
	return add_frame(walk, finder->frame.object, 0) ? STACK_GOES_ON : STACK_TOO_DEEP;
}

static __always_inline bool dotnet_begin(struct dotnet_finder *finder)
{
	finder->key = process_key(typed_task());

	const struct runtime_process *process = find_runtime_process(finder->key);

	finder->stamp = hash_add(finder->key,
				 (__u64)state.place_generation << 32 | state.object_generation);
	if (process)
		finder->process = *(const struct dotnet_process *)process->data;
	return process;
}

__noinline enum stack_end dotnet_step(void)
{
	struct dotnet_unwinder *unwinder = dotnet_unwinder();
	struct dotnet_finder *finder = dotnet_finder();
	struct walk *walk = this_walk();

	if (!unwinder || !finder || !walk || (take_first_turn(walk) && !dotnet_begin(finder)))
		return STACK_JIT;

	/* An interrupted frame seldom comes again, so it gets one entry, and evicts no caller. */
	bool is_interrupted = walk->registers.interrupted;
	__u64 tag = hash_add(finder->stamp, 2 * walk->registers.pc + is_interrupted);
	__u64 slot = is_interrupted ? 0 : tag;

	OPAQUE(slot);

	struct dotnet_call *call = &unwinder->calls[slot % DOTNET_KNOWN_CALLS];

	if (call->tag != tag) {
		finder->address = walk->registers.pc - !is_interrupted;

		__u64 header = dotnet_find_header();

		if (!finder->has_failed && !(header && dotnet_find_rule(header)))
			return dotnet_step_stub(finder, walk);
		finder->frame = (struct frame){ OBJECT_PLACE };
		if (header)
			dotnet_name_method(read_user_word(header + DOTNET_HEADER_METHOD));
		if (finder->has_failed || walk->rule.kind != UNWIND_REGISTER)
			return add_frame(walk, finder->frame.object, finder->frame.offset)
				       ? STACK_UNREADABLE
				       : STACK_TOO_DEEP;

		bool lasts = !finder->may_be_freed && finder->frame.object != OBJECT_UNKNOWN &&
			     (finder->frame.object != OBJECT_PLACE || finder->frame.offset);

		*call = (struct dotnet_call){ lasts ? tag : 0, finder->frame, walk->rule };
	}
	walk->rule = call->rule;
	if (!add_frame(walk, call->frame.object, call->frame.offset))
		return STACK_TOO_DEEP;
	walk->after_jit_frame = true;
	return step_call();
}

STEPPING_RUNTIME(dotnet)
