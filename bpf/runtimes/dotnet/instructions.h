/*
 * The unwind rules of .NET's code, in which small methods keep no frame pointer. On x86-64 each
 * function has unwind codes as on Windows, and on arm64 its first instructions say the same. This
 * is plain C: BPF uses it for JIT code, and the indexer for code that was compiled ahead of time.
 */
#pragma once

#include "bpf/unwind/arch.h"

#define DOTNET_MAX_PROLOGUE_STEPS 32
#define DOTNET_MAX_POPS 8

/* What a prologue has done so far. */
struct dotnet_frame {
	__u32 size;	/* below the return address on x86-64, and below the CFA on arm64 */
	__u32 saved_fp; /* on x86-64 above the stack pointer, plus one; on arm64 below the CFA */
	__u32 fp;	/* where the frame pointer points, below the CFA. 0 if it is not used */
	__u32 pushes;
};

enum {
	X86_PUSH,
	X86_ALLOCATE_LARGE,
	X86_ALLOCATE_SMALL,
	X86_SET_FRAME,
	X86_SAVE,
	X86_SAVE_FAR,
	X86_SAVE_VECTOR = 8,
	X86_SAVE_VECTOR_FAR,
	X86_SET_FRAME_FAR = 11,
};

#define X86_RBP_ENCODING 5

/*
 * Takes one unwind code, of which the last instruction's comes first. `slots` is that code and the
 * three after it, and `offset` is the pc's in the function. Returns how many slots it has used.
 */
UNWIND_INLINE __u32 dotnet_x86_apply(struct dotnet_frame *frame, __u64 slots, __u32 offset)
{
	__u32 operation = slots >> 8 & 0xf, detail = slots >> 12 & 0xf;
	bool is_far = operation == X86_SAVE_FAR || operation == X86_SAVE_VECTOR_FAR ||
		      operation == X86_SET_FRAME_FAR || (operation == X86_ALLOCATE_LARGE && detail);
	bool has_operand = operation == X86_ALLOCATE_LARGE || operation == X86_SAVE ||
			   operation == X86_SAVE_VECTOR;

	if ((slots & 0xff) <= offset) {
		if (operation == X86_PUSH && detail == X86_RBP_ENCODING)
			frame->saved_fp = frame->size + 1;
		if (operation == X86_PUSH)
			frame->size += 8, frame->pushes++;
		else if (operation == X86_ALLOCATE_SMALL)
			frame->size += 8 * detail + 8;
		else if (operation == X86_ALLOCATE_LARGE)
			frame->size +=
				is_far ? (__u32)(slots >> 16) : 8 * (__u32)(__u16)(slots >> 16);
		else if (operation == X86_SET_FRAME || operation == X86_SET_FRAME_FAR)
			frame->fp = 16;
	}
	return is_far ? 3 : 1 + has_operand;
}

/*
 * Takes the next instruction of what may be an epilogue: pops, and then a return or a tail call.
 * `code` is its first eight bytes. Returns its size if it is a pop, and else 0.
 */
UNWIND_INLINE __u32 dotnet_x86_pop(struct dotnet_frame *frame, __u64 code)
{
	bool has_prefix = (__u8)code == 0x41;
	__u8 opcode = has_prefix ? code >> 8 : code;

	if ((opcode & 0xf8) != 0x58)
		return 0;
	if (!has_prefix && opcode == 0x58 + X86_RBP_ENCODING)
		frame->saved_fp = frame->size + 1;
	frame->size += 8;
	frame->pushes++;
	return 1 + has_prefix;
}

/* Whether this instruction, at `offset` in a function of `size` bytes, leaves that function. */
UNWIND_INLINE bool dotnet_x86_leaves(__u64 code, __u32 offset, __u32 size)
{
	return (__u8)code == 0xc3 || (__u16)code == 0x25ff ||
	       (code & 0x38fff8) == 0x20ff48 || /* an indirect jump with a prefix */
	       ((__u8)code == 0xe9 && offset + 5 + (__u32)(code >> 8) >= size);
}

UNWIND_INLINE struct unwind_rule dotnet_x86_rule(const struct dotnet_frame *frame)
{
	__u16 fp_place = frame->fp || frame->saved_fp ? UNWIND_AT_CFA : UNWIND_SAME;
	__s32 fp_offset = frame->fp	    ? -16
			  : frame->saved_fp ? (__s32)(frame->saved_fp - 1 - frame->size - 8)
					    : 0;

	return (struct unwind_rule){
		.kind = fp_offset == (__s16)fp_offset ? UNWIND_REGISTER : UNWIND_UNSUPPORTED,
		.cfa_register = frame->fp ? DWARF_X86_RBP : DWARF_X86_RSP,
		.cfa_offset = (__s32)(frame->fp ?: frame->size + 8),
		.saved_offset = { -8, (__s16)fp_offset },
		.saved_places = UNWIND_AT_CFA | fp_place << 4,
	};
}

/* Takes the next instruction of a prologue. Returns whether the frame is now complete. */
UNWIND_INLINE bool dotnet_arm64_apply(struct dotnet_frame *frame, __u32 instruction,
				      bool is_handler)
{
	bool is_on_stack = (instruction >> 5 & 31) == DWARF_ARM64_SP;
	bool is_pair = is_on_stack && (instruction & 0x3b400000) == 0x29000000; /* stp */
	bool moves_stack = is_pair && (instruction >> 23 & 1);
	__s32 offset = (__s32)(instruction << 10) >> 25 << 3;

	if ((instruction & 0xff8003ff) == 0xd10003ff) { /* sub sp, sp, #n */
		frame->size += arm64_immediate(instruction);
	} else if ((instruction & 0xff8003ff) == 0x910003fd) { /* add x29, sp, #n */
		frame->fp = frame->size - arm64_immediate(instruction);
		return true;
	} else if (is_pair) {
		frame->size -= moves_stack ? offset : 0;
		if ((instruction & 0xfc007c1f) == 0xa800781d) /* x29, x30 */
			frame->saved_fp = frame->size - (moves_stack ? 0 : offset);
	} else if (is_on_stack && (instruction & 0xfbe00c00) == 0xf8000c00) { /* str [sp, #n]! */
		frame->size -= (__s32)(instruction << 11) >> 23;
	} else if (!is_on_stack || (instruction & 0xfbc00000) != 0xf9000000) { /* not str */
		/* An exception's handler keeps the frame pointer of its method. */
		return is_handler && frame->saved_fp;
	}
	return false;
}

/* If the instruction comes after an epilogue has loaded x29 and x30, this sets what is left. */
UNWIND_INLINE bool dotnet_arm64_leaves(struct dotnet_frame *frame, __u32 second_last, __u32 last,
				       __u32 instruction)
{
	bool adds = (instruction & 0xff8003ff) == 0x910003ff; /* add sp, sp, #n */
	__u32 load = !adds && (last & 0xff8003ff) == 0x910003ff ? second_last : last;

	if (instruction != 0xd65f03c0 && (load & 0xfe407fff) != 0xa8407bfd)
		return false;
	*frame = (struct dotnet_frame){ adds ? arm64_immediate(instruction) : 0 };
	return true;
}

UNWIND_INLINE struct unwind_rule dotnet_arm64_rule(const struct dotnet_frame *frame)
{
	struct unwind_rule rule = {
		.kind = UNWIND_REGISTER,
		.cfa_register = frame->fp ? DWARF_ARM64_FP : DWARF_ARM64_SP,
		.cfa_offset = (__s32)(frame->fp ?: frame->size),
	};

	if (frame->saved_fp) {
		__s32 record = rule.cfa_offset - (__s32)frame->saved_fp;

		rule.saved_offset[UNWIND_FP] = (__s16)record;
		rule.saved_offset[UNWIND_RA] = (__s16)(record + 8);
		if (rule.saved_offset[UNWIND_RA] != record + 8)
			rule.kind = UNWIND_UNSUPPORTED;
		rule.saved_places = UNWIND_AT_BASE | UNWIND_AT_BASE << 4;
	}
	return rule;
}
