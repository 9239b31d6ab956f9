/*
 * One step of stack unwinding: find the rule for an offset, and apply it to the
 * registers. This is plain C, so that unit tests run it on the host. The file
 * that includes it defines the three functions declared first.
 */
#pragma once

#include "bpf/abi/sampler.h"
#include "bpf/unwind/arch.h"

#define UNWIND_FAN_OUT 8

struct unwind_memory;

/* Reads up to eight bytes that do not cross a page. */
static inline bool unwind_read(struct unwind_memory *memory, __u64 address, __u64 *value);
/* The same, but only from what is at hand. */
static inline bool unwind_peek(struct unwind_memory *memory, __u64 address, __u64 *value);
static inline const union unwind_cell *unwind_cell_at(void *arena, __u32 index);

UNWIND_INLINE __u32 unwind_word(void *arena, __u32 first_cell, __u32 index)
{
	const union unwind_cell *cell =
		unwind_cell_at(arena, first_cell + index / UNWIND_WORDS_PER_CELL);

	return cell ? cell->words[index % UNWIND_WORDS_PER_CELL] : 0;
}

/* NULL if the table has no page for the offset. */
UNWIND_INLINE const struct unwind_rule *
unwind_find_rule(void *arena, __u32 first_cell, const struct unwind_layout *layout, __u64 offset)
{
	__u64 page = (offset >> UNWIND_PAGE_BITS) - layout->first_page;
	__u32 rule_mask = (1 << UNWIND_RULE_BITS) - 1;
	__u32 last_match = (__u32)offset << UNWIND_RULE_BITS | rule_mask;
	__u32 rows = first_cell + layout->rows_cell;

	if (page >= layout->page_count)
		return 0;

	__u32 row = unwind_word(arena, first_cell + layout->pages_cell, page);
	__u32 count = unwind_word(arena, first_cell + layout->pages_cell, page + 1) - row;

	/* The rows are cold, so the search starts with many loads that do not wait for each other.
	 */
	if (count >= UNWIND_FAN_OUT) {
		__u32 stride = count / UNWIND_FAN_OUT, passed = 0;

		for (__u32 part = 1; part < UNWIND_FAN_OUT; part++)
			passed += ((__u64)unwind_word(arena, rows, row + part * stride) -
				   last_match - 1) >>
				  63;
		row += passed * stride;
		count = passed == UNWIND_FAN_OUT - 1 ? count - passed * stride : stride;
	}
	for (int step = 0; step < UNWIND_PAGE_BITS && count > 1; step++) {
		__u32 half = count / 2;
		/* All ones if the row matches. A branch here would make 2^12 paths to verify. */
		__u32 matches =
			((__u64)unwind_word(arena, rows, row + half) - last_match - 1) >> 32;

		row += half & matches;
		count -= half;
	}

	const union unwind_cell *cell =
		unwind_cell_at(arena, first_cell + (unwind_word(arena, rows, row) & rule_mask));

	return cell ? &cell->rule : 0;
}

UNWIND_INLINE bool unwind_register(const struct unwind_registers *registers, __u32 number,
				   __u64 *value)
{
	*value = registers->value[number % UNWIND_REGISTER_COUNT];
	return number < UNWIND_REGISTER_COUNT && (registers->known >> number & 1);
}

/* The caller's value of a register. `own` is that register's number. */
UNWIND_INLINE bool unwind_restore(struct unwind_memory *memory,
				  const struct unwind_registers *registers,
				  const struct unwind_rule *rule, enum unwind_saved saved,
				  __u32 own, __u64 cfa, __u64 *value)
{
	__s64 offset = rule->saved_offset[saved];
	__u64 base = cfa;

	switch (UNWIND_PLACE(rule, saved)) {
	case UNWIND_SAME:
		return unwind_register(registers, own, value);
	case UNWIND_IN_REGISTER:
		return unwind_register(registers, offset, value);
	case UNWIND_AT_CFA:
		break;
	case UNWIND_AT_BASE:
		if (!unwind_register(registers, rule->cfa_register, &base))
			return false;
		break;
	case UNWIND_AT_FP:
		if (!unwind_register(registers, REGISTER_FP, &base))
			return false;
		break;
	default:
		return false;
	}
	return unwind_read(memory, base + offset, value);
}

/* Applies a rule of kind UNWIND_REGISTER or UNWIND_MEMORY. */
UNWIND_INLINE enum stack_end unwind_call(struct unwind_memory *memory,
					 struct unwind_registers *registers,
					 const struct unwind_rule *rule)
{
	__u64 cfa, index = 0, return_address = 0, fp = 0, aux = 0;

	if (!unwind_register(registers, rule->cfa_register, &cfa))
		return STACK_BAD_CFI;
	cfa += rule->cfa_offset;
	if ((rule->kind & UNWIND_KIND_MASK) == UNWIND_MEMORY) {
		if (rule->index_register != UNWIND_NO_REGISTER &&
		    !unwind_register(registers, rule->index_register, &index))
			return STACK_BAD_CFI;
		if (!unwind_read(memory, cfa + 8 * index, &cfa))
			return STACK_UNREADABLE;
		cfa += rule->cfa_addend;
	}
	if (!unwind_restore(memory, registers, rule, UNWIND_RA,
			    UNWIND_ARM64 ? DWARF_ARM64_LR : UNWIND_NO_REGISTER, cfa,
			    &return_address))
		return STACK_UNREADABLE;

	__u32 has_fp = unwind_restore(memory, registers, rule, UNWIND_FP, REGISTER_FP, cfa, &fp);
	__u32 has_aux =
		unwind_restore(memory, registers, rule, UNWIND_AUX, REGISTER_AUX, cfa, &aux);

	/* The stack may move either way, since coroutines switch stacks. It must move. */
	if (cfa == registers->value[REGISTER_SP] && !registers->interrupted)
		return STACK_BAD_CFI;
	registers->pc = return_address & CODE_ADDRESS_MASK;
	registers->value[REGISTER_SP] = cfa;
	registers->value[REGISTER_FP] = fp;
	registers->value[REGISTER_AUX] = aux;
	registers->known = 1U << REGISTER_SP | has_fp << REGISTER_FP | has_aux << REGISTER_AUX;
	registers->interrupted = rule->kind & UNWIND_CALLER_INTERRUPTED;
	return STACK_GOES_ON;
}

UNWIND_INLINE bool unwind_is_plain(const struct unwind_rule *rule)
{
	__u32 fp = UNWIND_PLACE(rule, UNWIND_FP), aux = UNWIND_PLACE(rule, UNWIND_AUX);

	return rule->kind == UNWIND_REGISTER &&
	       (rule->cfa_register == REGISTER_SP || rule->cfa_register == REGISTER_FP) &&
	       UNWIND_PLACE(rule, UNWIND_RA) == UNWIND_AT_CFA &&
	       (fp == UNWIND_SAME || fp == UNWIND_AT_CFA) &&
	       (aux == UNWIND_SAME || aux == UNWIND_AT_CFA);
}

/* unwind_call() for a plain rule, in a frame that was not interrupted. False changes nothing. */
UNWIND_INLINE bool unwind_plain_call(struct unwind_memory *memory,
				     struct unwind_registers *registers,
				     const struct unwind_rule *rule)
{
	__u64 sp = registers->value[REGISTER_SP], fp = registers->value[REGISTER_FP];
	__u64 aux = registers->value[REGISTER_AUX], return_address;
	__u64 cfa = (rule->cfa_register == REGISTER_SP ? sp : fp) + rule->cfa_offset;
	__u32 known = registers->known;

	if (!(known >> rule->cfa_register % UNWIND_REGISTER_COUNT & 1) || cfa == sp ||
	    !unwind_peek(memory, cfa + rule->saved_offset[UNWIND_RA], &return_address))
		return false;
	if (UNWIND_PLACE(rule, UNWIND_FP)) {
		if (!unwind_peek(memory, cfa + rule->saved_offset[UNWIND_FP], &fp))
			return false;
		known |= 1U << REGISTER_FP;
	}
	if (UNWIND_PLACE(rule, UNWIND_AUX)) {
		if (!unwind_peek(memory, cfa + rule->saved_offset[UNWIND_AUX], &aux))
			return false;
		known |= 1U << REGISTER_AUX;
	}
	registers->pc = return_address & CODE_ADDRESS_MASK;
	registers->value[REGISTER_SP] = cfa;
	registers->value[REGISTER_FP] = fp;
	registers->value[REGISTER_AUX] = aux;
	registers->known = known;
	return true;
}

/* Takes all registers from the frame that the kernel pushed for a signal handler. */
UNWIND_INLINE enum stack_end unwind_signal(struct unwind_memory *memory,
					   struct unwind_registers *registers)
{
	/* The DWARF number of the register in each slot of x86-64's struct sigcontext. */
	const __u64 x86_numbers = 0x72013645fedcba98;
	__u64 slots = registers->value[REGISTER_SP] + SIGNAL_REGISTERS;

	for (__u64 slot = 0; slot < SIGNAL_PC_SLOT; slot++) {
		__u64 number = UNWIND_ARM64 ? slot : x86_numbers >> (4 * slot) & 0xf;

		if (!unwind_read(memory, slots + 8 * slot, &registers->value[number]))
			return STACK_UNREADABLE;
	}
	if (!unwind_read(memory, slots + 8ULL * SIGNAL_PC_SLOT, &registers->pc))
		return STACK_UNREADABLE;
	registers->known = (1ULL << SIGNAL_PC_SLOT) - 1;
	registers->interrupted = true;
	return STACK_GOES_ON;
}

/* The rule of a frame that starts by saving the frame pointer. `base` points at the saved one. */
UNWIND_INLINE struct unwind_rule frame_pointer_rule(__u8 base)
{
	return (struct unwind_rule){
		.kind = UNWIND_REGISTER,
		.cfa_register = base,
		.cfa_offset = 16,
		.saved_offset = { -8, -16 },
		.saved_places = UNWIND_AT_CFA | UNWIND_AT_CFA << 4 | UNWIND_LOST << 8,
	};
}

/* Some fibers begin with a null return address, in the last word of their stack. */
UNWIND_INLINE bool is_top_of_fiber(const struct unwind_registers *registers)
{
	return !registers->pc && !registers->interrupted && !(registers->value[REGISTER_SP] % 4096);
}

/*
 * How a walk goes on after a frame of a file with ROLE_SWITCHES_STACKS, such as Python's greenlet.
 * Its coroutines take turns on one stack, so above one's entry lies what others left there. If no
 * interpreted frame came before, the frame may be a switch, in which no caller is to be trusted.
 */
UNWIND_INLINE enum stack_end end_at_stack_switcher(bool has_placed_frames, bool has_more_frames,
						   enum stack_end end)
{
	if (!has_placed_frames)
		return STACK_INTERPRETER;
	return has_more_frames ? end : STACK_WHOLE;
}
