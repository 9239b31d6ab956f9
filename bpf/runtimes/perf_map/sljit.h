/*
 * PCRE2 compiles regular expressions with sljit, whose x86-64 code keeps no frame pointer. But each
 * function is a block with its size before it, and its first instructions tell its frame's size.
 */
#pragma once

#include "bpf/unwind/places.h"

#define SLJIT_PIECE_WORDS 64
#define SLJIT_PIECE_SIZE (8ULL * SLJIT_PIECE_WORDS)
#define SLJIT_MAX_PIECES 128
#define SLJIT_BLOCK_HEADER 16

/* push rbx; push r15; push r14; push r13; push rbp */
#define SLJIT_PUSHES 0x5555415641574153ULL
#define SLJIT_ONE_MORE_PUSH 0x5441 /* push r12 */
#define SLJIT_PUSHED_SIZE 40	   /* the last of it is the frame pointer */
#define SLJIT_ENDBR 0xfa1e0ff3

struct sljit_search {
	__u64 start;
	__u64 piece[SLJIT_PIECE_WORDS];
};

PER_CPU(struct sljit_search, sljit_search)

LOOP_STEP(sljit_find_start)
{
	struct sljit_search *search = sljit_search();
	struct walk *walk = this_walk();

	if (!search || !walk)
		return 1;

	__u64 pc = walk->registers.pc, at = (pc / SLJIT_PIECE_SIZE - step) * SLJIT_PIECE_SIZE;

	if (at < walk->code.start || read_user(search->piece, sizeof(search->piece), (void *)at))
		return 1;
	for (__u64 i = 0; i < SLJIT_PIECE_WORDS; i++)
		if ((search->piece[i] == SLJIT_PUSHES ||
		     search->piece[i] == (SLJIT_PUSHES << 32 | SLJIT_ENDBR)) &&
		    at + 8 * i <= pc)
			search->start = at + 8 * i;
	return search->start != 0;
}

/* If the interrupted code is sljit's, this moves the registers to its caller and returns true. */
__noinline int sljit_step(void)
{
	struct sljit_search *search = sljit_search();
	struct walk *walk = this_walk();
	struct __attribute__((packed)) {
		__u8 move[3]; /* the argument goes into rbx */
		__u16 opcode;
		__u8 operand; /* sub rsp, size */
		__u32 size;
	} rest = {};

	if (UNWIND_ARM64 || !search || !walk)
		return false;
	search->start = 0;
	LOOP(SLJIT_MAX_PIECES, SLJIT_MAX_PIECES, sljit_find_start, NULL);

	__u64 start = search->start, block = start - SLJIT_BLOCK_HEADER;

	if (!start || walk->registers.pc - block >= read_user_word(block))
		return false;
	start += read_user_int(start) == SLJIT_ENDBR ? 12 : 8;

	__u64 more_pushes = (__u16)read_user_int(start) == SLJIT_ONE_MORE_PUSH;

	start += 2 * more_pushes;
	read_user(&rest, sizeof(rest), (void *)start);
	if (rest.operand != 0xec || (rest.opcode | 0x200) != 0x8348 ||
	    walk->registers.pc < start + sizeof(rest))
		return false;

	__u64 slot = walk->registers.value[REGISTER_SP] + SLJIT_PUSHED_SIZE + 8 * more_pushes +
		     (rest.opcode == 0x8348 ? (__u8)rest.size : rest.size);
	__u64 caller = stack_word(walk, slot);

	/*
	 * The stack pointer is elsewhere for an instruction or two around a call within the
	 * code.
	 */
	if (!is_return_address(caller) || walk->code.is_jit)
		return false;
	return_to(walk, caller, slot + 8, stack_word(walk, slot - SLJIT_PUSHED_SIZE));
	return true;
}
