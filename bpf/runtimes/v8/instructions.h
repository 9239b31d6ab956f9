/*
 * Tells from its instructions whether code that V8 has compiled is before its prologue or after its
 * epilogue. This is plain C, so that unit tests run it.
 */
#pragma once

#include "bpf/unwind/arch.h"

/* How many bytes before and after the pc are looked at. */
#define V8_BEHIND 32
#define V8_AHEAD 96

enum v8_frame_state {
	V8_IN_FRAME,
	V8_NO_FRAME,
	V8_FRAME_LEFT,
	V8_FRAME_PUSHED, /* the frame record is at the stack pointer */
};

#if UNWIND_ARM64

UNWIND_INLINE enum v8_frame_state v8_frame_state(const __u8 bytes[V8_BEHIND + V8_AHEAD])
{
	const __u32 *code = (const __u32 *)(bytes + V8_BEHIND);

	if (*code == 0x910003fd) /* mov x29, sp */
		return V8_FRAME_PUSHED;
	for (int i = 0; i < V8_AHEAD / 4; i++) {
		if ((code[i] & 0xffc003ff) == 0x910003fd) /* add x29, sp, #N */
			return V8_NO_FRAME;
		/* ret, b, bl, blr or brk */
		if (code[i] == 0xd65f03c0 || (code[i] & 0x7c000000) == 0x14000000 ||
		    (code[i] & 0xfffffc1f) == 0xd63f0000 || code[i] >> 21 == 0x6a1)
			break;
	}
	for (int i = -1; i >= -V8_BEHIND / 4 && code[i] != 0xd65f03c0; i--)
		if (code[i] == 0xa8c17bfd) /* ldp x29, x30, [sp], #16 */
			return V8_FRAME_LEFT;
	return V8_IN_FRAME;
}

UNWIND_INLINE bool v8_is_dropping_arguments(const __u8 bytes[V8_BEHIND + V8_AHEAD])
{
	return false;
}

/* On arm64, baseline code has made a frame record by then. */
UNWIND_INLINE bool v8_has_called_prologue(const __u8 bytes[V8_BEHIND + V8_AHEAD])
{
	return false;
}

#else

#define V8_PROLOGUE 0xe5894855 /* push rbp; mov rbp, rsp */
#define V8_EPILOGUE 0x5de58b48 /* mov rsp, rbp; pop rbp */

#define V8_BASELINE_CALL_SIZE 15

/* mov r12, BYTECODES; call BaselineOutOfLinePrologue */
UNWIND_INLINE bool v8_is_baseline_call(const __u8 *code)
{
	return code[0] == 0x49 && code[1] == 0xbc && code[10] == 0xe8;
}

UNWIND_INLINE bool v8_has_called_prologue(const __u8 bytes[V8_BEHIND + V8_AHEAD])
{
	return v8_is_baseline_call(bytes + V8_BEHIND - V8_BASELINE_CALL_SIZE);
}

/* Between `pop r10` and `push r10`, with which a function drops the arguments that it did not
 * expect. */
UNWIND_INLINE bool v8_is_dropping_arguments(const __u8 bytes[V8_BEHIND + V8_AHEAD])
{
	const __u8 *code = bytes + V8_BEHIND;

	return (code[-2] == 0x41 && code[-1] == 0x5a) || (code[0] == 0x41 && code[1] == 0x52);
}

/* The bytes may be parts of other instructions, so the caller must also find a return address. */
UNWIND_INLINE enum v8_frame_state v8_frame_state(const __u8 bytes[V8_BEHIND + V8_AHEAD])
{
	typedef __u32 unaligned __attribute__((aligned(1)));
	const __u8 *code = bytes + V8_BEHIND;

	if (*(const unaligned *)(code - 1) == V8_PROLOGUE)
		return V8_FRAME_PUSHED;
	if (v8_is_baseline_call(code + 5) || v8_is_baseline_call(code) ||
	    v8_is_baseline_call(code - 10))
		return V8_NO_FRAME;
	for (int i = 4; i <= V8_BEHIND; i++)
		if (*(const unaligned *)(code - i) == V8_EPILOGUE)
			return V8_FRAME_LEFT;
	for (int i = 0; i <= V8_AHEAD - 4; i++)
		if (*(const unaligned *)(code + i) == V8_PROLOGUE)
			return V8_NO_FRAME;
	return V8_IN_FRAME;
}

#endif
