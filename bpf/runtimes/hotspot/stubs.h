/*
 * Frames of HotSpot's stubs and adapters. Few say how large their frame is, and the frame pointer
 * may be any caller's. So a return address is believed when its call leads into the stub.
 */
#pragma once

#include "bpf/runtimes/hotspot/blobs.h"

#define HOTSPOT_MAX_STUB_FRAME 8192
/* The limit for a frame whose caller is native code, and so cannot be checked by its call. */
#define HOTSPOT_MAX_ENTRY_FRAME 1024

LOOP_STEP(hotspot_try_carrier)
{
	struct hotspot_walk *java = hotspot_walk();
	struct walk *walk = this_walk();

	if (!java || !walk)
		return 1;

	__u64 word = stack_word(walk, java->slot) & CODE_ADDRESS_MASK;

	if (hotspot_has_code(java, word) && (hotspot_needs_no_sp(java, word) || follows_call(word)))
		return 1;
	java->slot += 8;
	return 0;
}

/*
 * A virtual thread that has resumed gets its frames back from the heap a few at a time. The last of
 * those returns to a stub that fetches more. Just above it lies the carrier's call.
 */
static __always_inline enum stack_end hotspot_step_to_carrier(struct hotspot_walk *java,
							      struct walk *walk)
{
	__u64 sp = walk->registers.value[REGISTER_SP];

	java->slot = sp;
	LOOP(HOTSPOT_SEARCHED_WORDS, HOTSPOT_SEARCHED_WORDS, hotspot_try_carrier, NULL);
	java->after_java = false;
	if (java->slot - sp >= 8ULL * HOTSPOT_SEARCHED_WORDS || !add_frame(walk, OBJECT_GAP, 0))
		return STACK_JIT;
	return hotspot_return_through(walk, java->slot);
}

/* Stubs that pass a call on, and never make a frame. These are the first bytes of their names. */
#define HOTSPOT_ADAPTERS 0x204932432f433249	 /* "I2C/C2I " */
#define HOTSPOT_DISPATCHERS 0x6320656c62617476	 /* "vtable c" */
#define HOTSPOT_LINKERS 0x6148646f6874654d	 /* "MethodHa" */
#define HOTSPOT_INLINE_CACHES 0x6143656e696c6e49 /* "InlineCa" */
#define HOTSPOT_MAX_ARGUMENTS 2048

/* Leaves a stub that has made no frame, or has only saved the frame pointer. */
static __always_inline bool hotspot_leave_frameless(struct hotspot_walk *java, struct walk *walk,
						    bool is_adapter)
{
	const __u64 *value = walk->registers.value;
	__u64 sp = value[REGISTER_SP], fp = value[REGISTER_FP];
	__u64 top = stack_word(walk, sp), below = stack_word(walk, sp + 8) & CODE_ADDRESS_MASK;
	__u64 pc = UNWIND_ARM64 ? value[DWARF_ARM64_LR] & CODE_ADDRESS_MASK : top;
	__u64 sender_sp = value[java->vm.sender_register % UNWIND_REGISTER_COUNT];

	if (!UNWIND_ARM64 && is_adapter) {
		/* While it moves the arguments, two registers say where the call came from. */
		pc = hotspot_has_code(java, top) ? top : value[0];
		sp = pc == value[0] && sender_sp - sp <= HOTSPOT_MAX_ARGUMENTS ? sender_sp : sp + 8;
		if (hotspot_needs_no_sp(java, pc))
			sp = value[REGISTER_SP];
	} else if (top == fp && (!UNWIND_ARM64 || below == pc)) {
		pc = below;
		sp += 16;
	} else if (!UNWIND_ARM64) {
		sp += 8;
		if (sp % 16 && !hotspot_needs_no_sp(java, pc))
			return false;
	}
	if (pc - java->own.start < java->own.size ||
	    !(hotspot_has_code(java, pc) ? hotspot_is_return(pc) : is_return_address(pc)))
		return false;
	return_to(walk, pc, sp, fp);
	return true;
}

static __always_inline enum stack_end hotspot_leave_stub(struct hotspot_walk *java,
							 struct walk *walk)
{
	const struct unwind_registers *registers = &walk->registers;
	__u64 sp = registers->value[REGISTER_SP], fp = registers->value[REGISTER_FP];

	if (java->own.frame_size && !registers->interrupted)
		return hotspot_return_through(walk, sp + java->own.frame_size - 8);

	/* Its page is mapped in once the reader has named a stub of the JVM. */
	__u64 name = read_user_word(java->own.name);

	if (!name || name == HOTSPOT_ADAPTERS || name == HOTSPOT_DISPATCHERS ||
	    name == HOTSPOT_LINKERS || name == HOTSPOT_INLINE_CACHES)
		return name && registers->interrupted &&
				       hotspot_leave_frameless(java, walk, name == HOTSPOT_ADAPTERS)
			       ? STACK_GOES_ON
			       : STACK_JIT;

	__u64 by_fp =
		fp - sp < HOTSPOT_MAX_STUB_FRAME ? stack_word(walk, fp + 8) & CODE_ADDRESS_MASK : 0;
	bool has_saved_link = UNWIND_ARM64 && registers->interrupted &&
			      by_fp == (registers->value[DWARF_ARM64_LR] & CODE_ADDRESS_MASK) &&
			      !hotspot_needs_no_sp(java, by_fp);

	if (has_saved_link || hotspot_calls_own(by_fp))
		return hotspot_return_through(walk, fp + 8);
	if (registers->interrupted && hotspot_leave_frameless(java, walk, false))
		return STACK_GOES_ON;

	__u64 slot = hotspot_search_return(java, sp);

	if (slot) {
		/* Only a frame of a stated size is known to have saved the frame pointer. */
		return_to(walk, stack_word(walk, slot), slot + 8,
			  java->own.frame_size ? stack_word(walk, slot - 8) : fp);
		return STACK_GOES_ON;
	}
	if (fp - sp < HOTSPOT_MAX_ENTRY_FRAME && !hotspot_has_code(java, by_fp) &&
	    !java->own.frame_size && is_return_address(by_fp))
		return hotspot_return_through(walk, fp + 8);
	return STACK_JIT;
}

/* Adds a frame of the stub `own`, and moves to its caller. */
__noinline enum stack_end hotspot_step_stub(void)
{
	struct hotspot_walk *java = hotspot_walk();
	struct walk *walk = this_walk();

	if (!java || !walk)
		return STACK_JIT;
	if (java->after_java && !java->own.frame_size && !follows_call(walk->registers.pc))
		return hotspot_step_to_carrier(java, walk);

	/* Java code is called from a stub only where native code enters it. */
	enum stack_end end =
		java->after_java && !java->own.frame_size
			? hotspot_return_through(walk, walk->registers.value[REGISTER_FP] + 8)
			: hotspot_leave_stub(java, walk);
	__u64 entry = end == STACK_GOES_ON ? hotspot_target_before(walk->registers.pc) : 0;
	struct hotspot_question *question = hotspot_ask(java, HOTSPOT_STUB);

	if (!question)
		return STACK_JIT;
	question->stub.name = java->own.name;
	question->stub.entry = entry - java->own.start < java->own.size ? entry : 0;
	java->after_java = false;
	if (!add_frame(walk, OBJECT_PLACE, announce_place()))
		return STACK_TOO_DEEP;
	/* Deoptimization calls the VM above interpreted frames that it has not filled in yet. */
	return java->own.frame_size && hotspot_in(java, java->vm.interpreter, walk->registers.pc) &&
			       !hotspot_in(java, java->vm.returns, walk->registers.pc)
		       ? STACK_JIT
		       : end;
}
