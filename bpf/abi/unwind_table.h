/*
 * The unwind table of one file: from a file offset to the rule that finds the
 * caller. The BPF unwinder includes this too, so it uses kernel types only.
 *
 * A table is an array of 16-byte cells:
 *   the rules, one to a cell;
 *   for each page of code, the number of its first row, then one more for the end;
 *   the rows, each `offset in page << UNWIND_RULE_BITS | rule`, sorted.
 * Every page starts with a row at offset 0, so a search stays inside one page.
 */
#pragma once

#include <linux/types.h>

#define UNWIND_PAGE_BITS 12
#define UNWIND_RULE_BITS 20
#define UNWIND_WORDS_PER_CELL 4

enum unwind_kind {
	UNWIND_NO_INFO,	    /* nothing covers this address */
	UNWIND_UNSUPPORTED, /* its CFI says something that a rule cannot */
	UNWIND_ROOT,	    /* the outermost frame */
	UNWIND_REGISTER,    /* CFA = cfa_register + cfa_offset */
	UNWIND_MEMORY,	  /* CFA = *(cfa_register + 8 * index_register + cfa_offset) + cfa_addend */
	UNWIND_SIGNAL,	  /* the kernel's signal frame is at the stack pointer */
	UNWIND_JIT_FRAME, /* built-in code of a JIT runtime, which keeps frame pointers */
	UNWIND_OF_RUNTIME, /* only the program of the file's runtime can step over it */
};

/* Where the caller's value of a register is. */
enum unwind_place {
	UNWIND_SAME,
	UNWIND_LOST,
	UNWIND_AT_CFA,	    /* in memory at CFA + offset */
	UNWIND_AT_BASE,	    /* in memory at cfa_register + offset */
	UNWIND_AT_FP,	    /* in memory at the frame pointer + offset */
	UNWIND_IN_REGISTER, /* in the register whose number is the offset */
};

/* The registers that are followed from frame to frame, besides the stack pointer. */
enum unwind_saved {
	UNWIND_RA,
	UNWIND_FP,
	UNWIND_AUX, /* rbx on x86-64, where the dynamic linker's resolver keeps its CFA */
	UNWIND_SAVED_COUNT,
};

#define UNWIND_NO_REGISTER 0xff
#define UNWIND_KIND_MASK 0x0f

/* The return address is where the caller was interrupted, not the end of a call. */
#define UNWIND_CALLER_INTERRUPTED 0x80

/* Registers have their DWARF numbers. */
struct unwind_rule {
	__s32 cfa_offset;
	__s16 saved_offset[UNWIND_SAVED_COUNT];
	__u16 saved_places; /* four bits for each */
	__u8 kind;
	__u8 cfa_register;
	__u8 index_register;
	__s8 cfa_addend;
};

#define UNWIND_PLACE(rule, saved) (((rule)->saved_places >> (4 * (saved))) & 0xf)

union unwind_cell {
	struct unwind_rule rule;
	__u32 words[UNWIND_WORDS_PER_CELL];
};

struct unwind_layout {
	__u32 first_page; /* the file offset of the first page, >> UNWIND_PAGE_BITS */
	__u32 page_count;
	__u32 pages_cell;
	__u32 rows_cell;
};

enum {
	DWARF_X86_RBX = 3,
	DWARF_X86_RBP = 6,
	DWARF_X86_RSP = 7,
	DWARF_X86_RA = 16,
	DWARF_ARM64_X19 = 19,
	DWARF_ARM64_FP = 29,
	DWARF_ARM64_LR = 30,
	DWARF_ARM64_SP = 31,
};
