/* What differs between x86-64 and arm64 in unwinding. This is plain C. */
#pragma once

#include <stdbool.h>

#include "bpf/abi/unwind_table.h"

#define UNWIND_INLINE static inline __attribute__((always_inline))

#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#define UNWIND_ARM64 1
#define REGISTER_SP DWARF_ARM64_SP
#define REGISTER_FP DWARF_ARM64_FP
#define REGISTER_AUX DWARF_ARM64_X19
/* The top bits of a signed return address hold its signature. */
#define CODE_ADDRESS_MASK ((1ULL << 48) - 1)
/* Where struct rt_sigframe keeps x0. x1 to x30, sp and pc follow. */
#define SIGNAL_REGISTERS 312
#define SIGNAL_PC_SLOT 32
#else
#define UNWIND_ARM64 0
#define REGISTER_SP DWARF_X86_RSP
#define REGISTER_FP DWARF_X86_RBP
#define REGISTER_AUX DWARF_X86_RBX
#define CODE_ADDRESS_MASK (~0ULL)
/* Where struct ucontext keeps r8. */
#define SIGNAL_REGISTERS 40
#define SIGNAL_PC_SLOT 16
#endif

/* `code` is the eight bytes before what may be a return address. */
UNWIND_INLINE bool ends_in_call(__u64 code)
{
#if UNWIND_ARM64
	return code >> 58 == 0x25 || (code >> 32 & 0xfffffc1f) == 0xd63f0000; /* bl, blr */
#else
	bool is_call = (code >> 24 & 0xff) == 0xe8;

	/* An indirect call takes from two to seven bytes. */
	for (int size = 2; size <= 7; size++)
		is_call |= (code >> (64 - 8 * size) & 0x38ff) == 0x10ff;
	return is_call;
#endif
}

/* What an `add` or `sub` of arm64 adds or subtracts. */
UNWIND_INLINE __u32 arm64_immediate(__u32 instruction)
{
	return (instruction >> 10 & 0xfff) << (instruction >> 22 & 1) * 12;
}
