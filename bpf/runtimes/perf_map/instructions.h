/*
 * Tells from its instructions whether JIT code has made its frame. Such code keeps a frame pointer,
 * except in its prologue and epilogue. There the pointer still belongs to the caller, and following
 * it would skip a frame. This is plain C, so that unit tests run it on the host.
 */
#pragma once

#include "bpf/unwind/step.h"

enum jit_position {
	JIT_IN_FRAME,
	JIT_NO_FRAME,	  /* as at the first instruction */
	JIT_FRAME_PUSHED, /* the frame record is at the stack pointer */
};

/* `code` is the first eight bytes at the pc, and `after` the next eight. */
UNWIND_INLINE enum jit_position jit_position(__u64 code, __u64 after)
{
#if UNWIND_ARM64
	__u32 first = code, second = code >> 32;

	if (first == 0xd65f03c0 ||		  /* ret */
	    (first & 0xffc07fff) == 0xa9807bfd || /* stp x29, x30, [sp, #n]! */
	    ((first & 0xff0003ff) == 0xd10003ff &&
	     (second & 0xffc07fff) == 0xa9007bfd)) /* sub; stp */
		return JIT_NO_FRAME;
	if (first == 0x910003fd) /* mov x29, sp */
		return JIT_FRAME_PUSHED;
#else
	__u8 first = code;

	if (first == 0xc3 || first == 0xc2 ||		       /* ret */
	    (__u32)code == 0xe5894855 ||		       /* push rbp; mov rbp, rsp */
	    (__u32)code == 0xec8b4855 ||		       /* the same, encoded HotSpot's way */
	    (code & 0xffff000000ffffff) == 0x55ff000000248489) /* stack bang; push rbp */
		return JIT_NO_FRAME;
	/* HotSpot polls for a safepoint after it has popped the frame: cmp; ja; ret. */
	if ((code & 0xff00000000ffff) == 0xc300000000870f ||
	    ((code & 0xffffff) == 0xa73b49 && (after & 0xff00000000ff) == 0xc30000000087) ||
	    ((code & 0xffff00ffffff) == 0x870f00673b49 && (after & 0xff0000) == 0xc30000))
		return JIT_NO_FRAME;
	if ((code & 0xffffff) == 0xe58948 || (code & 0xffffff) == 0xec8b48) /* mov rbp, rsp */
		return JIT_FRAME_PUSHED;
#endif
	return JIT_IN_FRAME;
}

UNWIND_INLINE void jit_rule(enum jit_position position, struct unwind_rule *rule)
{
	*rule = frame_pointer_rule(position == JIT_IN_FRAME ? REGISTER_FP : REGISTER_SP);
	if (position == JIT_NO_FRAME) {
		rule->cfa_offset = UNWIND_ARM64 ? 0 : 8;
		rule->saved_places = UNWIND_ARM64 ? UNWIND_SAME : UNWIND_AT_CFA;
	}
}
