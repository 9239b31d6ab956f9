/*
 * Frames of compiled Java methods. Such a frame has a fixed size and keeps no frame pointer. But
 * the innermost one may be half made, or have pushed more, so its caller is checked.
 */
#pragma once

#include "bpf/runtimes/hotspot/cache.h"

#define HOTSPOT_SEARCH_STEPS 16
#define HOTSPOT_PROLOGUE_WORDS 16
#define HOTSPOT_EPILOGUE_WORDS 6

/* Returns the key of a place in the method `own`. */
__noinline __u64 hotspot_compiled_place(__u32 kind, __u64 offset)
{
	struct hotspot_walk *java = hotspot_walk();
	struct hotspot_question *question = java ? hotspot_ask(java, kind) : NULL;

	if (!question)
		return 0;
	question->compiled.blob = java->own.start;
	question->compiled.id = java->own.id;
	question->compiled.method = java->own.method;
	question->compiled.offset = offset;
	return announce_place();
}

/* All addresses between two PcDescs have the same names, so the later one stands for them all. */
__noinline __u64 hotspot_next_pc_desc(__u64 offset)
{
	struct hotspot_walk *java = hotspot_walk();

	if (!java || !java->own.pc_count)
		return 0;

	__u64 first = 0, count = java->own.pc_count;

	for (int step = 0; step < HOTSPOT_SEARCH_STEPS && count > 1; step++) {
		__u64 half = count / 2, at = java->own.pcs + (first + half) * HOTSPOT_PC_DESC_SIZE;
		/* All ones if that one is earlier. A branch would make 2^16 paths to verify. */
		__u64 is_earlier = ((__s32)read_user_word(at) - (__s64)offset - 1) >> 63;

		OPAQUE(is_earlier);
		first += half & is_earlier;
		count -= half;
	}
	return first + 1 < java->own.pc_count
		       ? (__u32)read_user_word(java->own.pcs + (first + 1) * HOTSPOT_PC_DESC_SIZE)
		       : offset;
}

/* Leaves the frame of `own`, which should begin at `sp` but may have pushed more. */
static __always_inline enum stack_end hotspot_leave_checked(struct hotspot_walk *java,
							    struct walk *walk, __u64 sp)
{
	__u64 slot = ((sp + 15) & ~15ULL) + java->own.frame_size - 8, word = stack_word(walk, slot);

	if (!hotspot_calls_own(word) && !(hotspot_is_return(word) && hotspot_may_call_own(word)))
		slot = hotspot_search_return(java, slot);
	return slot ? hotspot_return_through(walk, slot) : STACK_JIT;
}

#if UNWIND_ARM64

/* Leaves a frame that is not whole. False if it is, after moving `sp` up past any pushes. */
static __always_inline bool hotspot_leave_partial(struct hotspot_walk *java, struct walk *walk,
						  __u64 *sp)
{
	const __u64 *value = walk->registers.value;
	__u64 pc = walk->registers.pc, offset = pc - java->own.code, fp = value[REGISTER_FP];
	__u32 *code = (__u32 *)java->header;

	if (read_user(code, 4 * (HOTSPOT_PROLOGUE_WORDS + 1),
		      (void *)(pc - 4ULL * HOTSPOT_PROLOGUE_WORDS)))
		return false;

	bool has_left = !java->own.frame_size || pc - java->own.start >= java->own.stubs;
	__u64 size = 0;

	if (offset < java->own.frame_complete && !has_left) {
		for (__u32 i = 1; i <= HOTSPOT_PROLOGUE_WORDS && 4 * i <= offset; i++)
			size += arm64_pushed(code[HOTSPOT_PROLOGUE_WORDS - i]);
		/* Until then the link register holds the return address, whatever the stack has. */
		has_left = hotspot_is_return(value[DWARF_ARM64_LR]);
		if (size && fp == *sp + size - 16)
			fp = stack_word(walk, fp);
	} else {
		for (__u32 i = 1; i <= HOTSPOT_EPILOGUE_WORDS && !has_left; i++) {
			if (arm64_leaves(code[HOTSPOT_PROLOGUE_WORDS - i]))
				break;
			has_left = arm64_restores_link(code[HOTSPOT_PROLOGUE_WORDS - i]);
		}
		if (code[HOTSPOT_PROLOGUE_WORDS] == ARM64_LEAVE && !has_left) {
			hotspot_return_through(walk, *sp + 8);
			return true;
		}
		size = arm64_popped(code[HOTSPOT_PROLOGUE_WORDS]);
	}
	if (has_left)
		return_to(walk, value[DWARF_ARM64_LR], *sp + size, fp);
	return has_left;
}

#define hotspot_popped_at(pc) 0

#else

static __always_inline __u64 hotspot_popped_at(__u64 pc)
{
	return x86_popped(read_user_word(pc));
}

/* Leaves a frame that is not whole. False if it is, after moving `sp` up past any pushes. */
static __always_inline bool hotspot_leave_partial(struct hotspot_walk *java, struct walk *walk,
						  __u64 *sp)
{
	__u64 pc = walk->registers.pc, fp = walk->registers.value[REGISTER_FP];
	__u64 code = read_user_word(pc), top = stack_word(walk, *sp);

	/* Frames are multiples of 16 bytes, so only a call or a push leaves the stack like this. */
	if (*sp % 16 && hotspot_is_return(top)) {
		return_to(walk, top, *sp + 8, fp);
		return true;
	}
	if (((__u8)code == X86_POP_FRAME_POINTER ||
	     (x86_follows_push(code) && (top == fp || fp == *sp))) &&
	    hotspot_is_return(stack_word(walk, *sp + 8))) {
		hotspot_return_through(walk, *sp + 8);
		return true;
	}
	if (pc - java->own.code < java->own.frame_complete && x86_saves_frame_pointer(code)) {
		__u64 end = *sp + java->own.frame_size;

		return_to(walk, stack_word(walk, end - 8), end, fp);
		return true;
	}
	*sp += (__u8)code == 0xe8 ? hotspot_popped_at(pc + 5) : x86_popped(code);
	return false;
}

#endif

/* Adds the frame of `own` that was interrupted, and moves to its caller. */
__noinline enum stack_end hotspot_step_interrupted(void)
{
	struct hotspot_walk *java = hotspot_walk();
	struct walk *walk = this_walk();

	if (!java || !walk)
		return STACK_JIT;

	__u64 pc = walk->registers.pc, sp = walk->registers.value[REGISTER_SP], place;
	/* There a method only jumps on: to a callee, or to the handler of an exception. */
	bool is_in_stubs = java->own.pc_count && pc - java->own.start >= java->own.stubs;
	enum stack_end end = STACK_GOES_ON;

	if (!java->own.pc_count)
		java->own.stubs = java->own.size;
	if (hotspot_leave_partial(java, walk, &sp)) {
		java->after_java = !is_in_stubs;
		if (is_in_stubs)
			return STACK_GOES_ON;
		place = hotspot_compiled_place(HOTSPOT_NO_FRAME, 0);
	} else {
		place = is_in_stubs
				? hotspot_compiled_place(HOTSPOT_NO_FRAME, 0)
				: hotspot_compiled_place(HOTSPOT_BEFORE,
							 hotspot_next_pc_desc(pc - java->own.code));
		end = hotspot_leave_checked(java, walk, sp);
		java->after_java = true;
	}
	java->has_frame = true;
	return add_frame(walk, OBJECT_PLACE, place) ? end : STACK_TOO_DEEP;
}

/* Adds a frame of `own` that has made a call, and moves to its caller. */
__noinline enum stack_end hotspot_step_compiled(void)
{
	struct hotspot_cache *cache = hotspot_cache();
	struct hotspot_walk *java = hotspot_walk();
	struct walk *walk = this_walk();

	if (!cache || !java || !walk)
		return STACK_JIT;

	const struct hotspot_blob *own = &java->own;
	__u64 pc = walk->registers.pc, sp = walk->registers.value[REGISTER_SP];
	bool is_deoptimized = hotspot_is_deopt_handler(own, pc), is_exact = java->after_java;

	if (is_deoptimized)
		pc = stack_word(walk, sp + own->original_pc) & CODE_ADDRESS_MASK;
	if (pc - own->start >= own->size || !own->frame_size)
		return STACK_JIT;

	__u64 place = hotspot_compiled_place(HOTSPOT_AT_CALL, pc - own->code);

	if (is_exact && !is_deoptimized)
		hotspot_remember(java, cache, hotspot_hash(pc), place, own->frame_size);
	java->has_frame = java->after_java = true;
	if (!add_frame(walk, OBJECT_PLACE, place))
		return STACK_TOO_DEEP;
	return is_exact ? hotspot_return_through(walk, sp + own->frame_size - 8)
			: hotspot_leave_checked(java, walk, sp + hotspot_popped_at(pc));
}

/* The fast path of hotspot_step_compiled(). False changes nothing. */
static __always_inline bool hotspot_step_known(struct hotspot_walk *java,
					       struct hotspot_cache *cache, struct walk *walk)
{
	struct unwind_registers *registers = &walk->registers;
	const struct hotspot_known *known =
		hotspot_recall(java, cache, walk, hotspot_hash(registers->pc));

	if (!known || !add_frame(walk, OBJECT_PLACE, known->place))
		return false;

	__u64 sp = registers->value[REGISTER_SP] + (known->tag & HOTSPOT_SIZE_MASK);

	registers->value[REGISTER_FP] = stack_word(walk, sp - 16);
	registers->pc = stack_word(walk, sp - 8) & CODE_ADDRESS_MASK;
	registers->value[REGISTER_SP] = sp;
	return true;
}
