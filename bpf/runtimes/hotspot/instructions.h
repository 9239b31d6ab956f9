/* What HotSpot's machine code tells of a frame. This is plain C, so that unit tests run it. */
#pragma once

#include "bpf/unwind/arch.h"

/* `before` is the 16 bytes before a return address. Returns the called address, or 0. */
UNWIND_INLINE __u64 hotspot_call_target(__u64 return_address, const __u64 before[2])
{
#if UNWIND_ARM64
	if (before[1] >> 58 == 0x25) /* bl */
		return return_address - 4 + ((__s64)(before[1] >> 32 << 38) >> 36);
#else
	if (before[1] >> 40 == 0xd2ff41 && (before[0] >> 24 & 0xffff) == 0xba49)
		return before[0] >> 40 | before[1] << 24; /* mov r10, target; call r10 */
	if ((before[1] >> 24 & 0xff) == 0xe8)
		return return_address + (__s32)(before[1] >> 32);
#endif
	return 0;
}

#if UNWIND_ARM64

#define ARM64_LEAVE 0xa8c17bfd /* ldp x29, x30, [sp], #16 */
#define ARM64_ENTER 0xa9bf7bfd /* stp x29, x30, [sp, #-16]! */

/* How far the instruction moves the stack pointer down, or up. */
UNWIND_INLINE __u64 arm64_pushed(__u32 code)
{
	return code == ARM64_ENTER		   ? 16
	       : (code & 0xff8003ff) == 0xd10003ff ? arm64_immediate(code)
						   : 0;
}

UNWIND_INLINE __u64 arm64_popped(__u32 code)
{
	return code == ARM64_LEAVE		   ? 16
	       : (code & 0xff8003ff) == 0x910003ff ? arm64_immediate(code)
						   : 0;
}

/* ldp x29, x30, [sp...], in any of its forms */
UNWIND_INLINE bool arm64_restores_link(__u32 code)
{
	return (code & 0xfe407fff) == 0xa8407bfd;
}

/* b, br, bl, blr and ret */
UNWIND_INLINE bool arm64_leaves(__u32 code)
{
	return (code & 0x7c000000) == 0x14000000 || (code & 0xfe000000) == 0xd6000000;
}

#else

#define X86_POP_FRAME_POINTER 0x5d

/* How many bytes the pops at the start of `code` take off the stack, except an epilogue's. */
UNWIND_INLINE __u64 x86_popped(__u64 code)
{
	__u64 popped = 0;

	for (int i = 0; i < 4; i++) {
		bool is_high = (__u8)code == 0x41;

		code >>= 8 * is_high;
		if ((code & 0xf8) != 0x58 || ((__u8)code == X86_POP_FRAME_POINTER && !is_high))
			break;
		code >>= 8;
		popped += 8;
	}
	return popped;
}

/* What follows `push rbp` in a prologue: `sub rsp, N` or `mov rbp, rsp`. */
UNWIND_INLINE bool x86_follows_push(__u64 code)
{
	return (code & 0xfffdff) == 0xec8148 || (code & 0xffffff) == 0xec8b48;
}

/* mov [rsp + N], rbp */
UNWIND_INLINE bool x86_saves_frame_pointer(__u64 code)
{
	return (__u32)code == 0x246c8948 || (__u32)code == 0x24ac8948;
}

#endif
