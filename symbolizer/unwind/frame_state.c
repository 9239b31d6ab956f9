#include "symbolizer/unwind/frame_state.h"

#include "base/cursor.h"

#define MAX_FRAME_SIZE (1 << 24)

struct frame_state frame_at_entry(bool is_arm64)
{
	return is_arm64 ? (struct frame_state){} : (struct frame_state){ 8, .saved[UNWIND_RA] = 8 };
}

/* `registers` ends in 0. */
static bool writes(csh disassembler, const cs_insn *instruction, const uint16_t *registers)
{
	uint8_t read_count, written_count;
	cs_regs read, written;

	if (cs_regs_access(disassembler, instruction, read, &read_count, written, &written_count))
		return true;
	for (; *registers; registers++)
		for (int i = 0; i < written_count; i++)
			if (written[i] == *registers)
				return true;
	return false;
}

static bool is_register(const cs_x86_op *operand, x86_reg wanted)
{
	return operand->type == X86_OP_REG && operand->reg == wanted;
}

/* Returns the distance of an operand such as [rsp + 8], or 0. */
static int32_t x86_distance(const struct frame_state *state, const cs_x86_op *operand)
{
	if (operand->type != X86_OP_MEM || operand->mem.index != X86_REG_INVALID)
		return 0;

	int64_t base = operand->mem.base == X86_REG_RSP	  ? state->stack_pointer
		       : operand->mem.base == X86_REG_RBP ? state->frame_pointer
							  : 0;

	return base ? (int32_t)(base - operand->mem.disp) : 0;
}

/* Returns where the stack pointer is afterwards, or 0. */
static int64_t x86_stack_pointer_after(const struct frame_state *state, const cs_insn *instruction)
{
	const cs_x86_op *first = instruction->detail->x86.operands, *second = first + 1;
	int64_t before = state->stack_pointer;

	switch (instruction->id) {
	case X86_INS_PUSH:
	case X86_INS_PUSHFQ:
		return before ? before + 8 : 0;
	case X86_INS_POP:
	case X86_INS_POPFQ:
		/* After alloca(), an epilogue may pop the frame pointer straight away. */
		if (!before && is_register(first, X86_REG_RBP))
			before = state->frame_pointer;
		return before && !is_register(first, X86_REG_RSP) ? before - 8 : 0;
	case X86_INS_LEAVE:
		return state->frame_pointer ? state->frame_pointer - 8 : 0;
	case X86_INS_ADD:
	case X86_INS_SUB:
		if (!before || !is_register(first, X86_REG_RSP) || second->type != X86_OP_IMM)
			return 0;
		return instruction->id == X86_INS_SUB ? before + (int32_t)second->imm
						      : before - (int32_t)second->imm;
	case X86_INS_LEA:
		return x86_distance(state, second);
	case X86_INS_MOV:
		return is_register(second, X86_REG_RBP) ? state->frame_pointer : 0;
	default:
		return 0;
	}
}

/* `names` are the register's, the whole one first. */
static void x86_follow_saved(int32_t *saved, const uint16_t *names, const struct frame_state *state,
			     csh disassembler, const cs_insn *instruction)
{
	const cs_x86_op *first = instruction->detail->x86.operands;
	unsigned id = instruction->id;
	bool is_popped = (id == X86_INS_POP && is_register(first, *names)) ||
			 (id == X86_INS_LEAVE && *names == X86_REG_RBP);

	if (!*saved && id == X86_INS_PUSH && is_register(first, *names))
		*saved = state->stack_pointer ? state->stack_pointer + 8 : NOT_RECOVERABLE;
	else if ((is_popped && x86_stack_pointer_after(state, instruction) + 8 == *saved) ||
		 (id == X86_INS_MOV && is_register(first, *names) && *saved > 0 &&
		  x86_distance(state, first + 1) == *saved))
		*saved = 0;
	else if (!*saved && writes(disassembler, instruction, names))
		*saved = NOT_RECOVERABLE;
}

bool frame_step_x86(struct frame_state *state, csh disassembler, const cs_insn *instruction)
{
	static const uint16_t sp[] = { X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL, 0 };
	static const uint16_t fp[] = { X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL, 0 };
	static const uint16_t aux[] = { X86_REG_RBX, X86_REG_EBX, X86_REG_BX,
					X86_REG_BL,  X86_REG_BH,  0 };
	const cs_x86_op *operands = instruction->detail->x86.operands;
	struct frame_state before = *state;

	if (cs_insn_group(disassembler, instruction, CS_GRP_CALL))
		return true;
	x86_follow_saved(&state->saved[UNWIND_FP], fp, &before, disassembler, instruction);
	x86_follow_saved(&state->saved[UNWIND_AUX], aux, &before, disassembler, instruction);
	if (writes(disassembler, instruction, sp)) {
		int64_t after = x86_stack_pointer_after(&before, instruction);

		state->stack_pointer = after >= 8 && after < MAX_FRAME_SIZE ? (int32_t)after : 0;
	}
	/* Code without a frame pointer often points that register at a buffer instead. */
	if (instruction->id == X86_INS_MOV && is_register(operands, X86_REG_RBP) &&
	    is_register(operands + 1, X86_REG_RSP) &&
	    before.saved[UNWIND_FP] == before.stack_pointer)
		state->frame_pointer = before.stack_pointer;
	else if (writes(disassembler, instruction, fp))
		state->frame_pointer = 0;
	/* A register's place is gone once the stack pointer has passed it. */
	for (int i = UNWIND_FP; i < UNWIND_SAVED_COUNT; i++)
		if (state->stack_pointer && state->saved[i] > state->stack_pointer)
			state->saved[i] = NOT_RECOVERABLE;
	return state->stack_pointer || state->frame_pointer;
}

/* Only the standard frame is followed here, since nearly all code that calls makes one. */
bool frame_step_arm64(struct frame_state *state, csh disassembler, const cs_insn *instruction)
{
	static const uint16_t fp[] = { ARM64_REG_X29, ARM64_REG_W29, 0 };
	static const uint16_t sp_and_link[] = { ARM64_REG_SP, ARM64_REG_X30, ARM64_REG_W30, 0 };
	uint32_t code = cursor_uint_at(cursor_over(instruction->bytes, 4), 0, 4);
	int32_t record = state->saved[UNWIND_FP];

	if (!record && (code & 0xffe07fff) == 0xa9a07bfd) { /* stp x29, x30, [sp, #-n]! */
		record = 8 * (128 - (int32_t)(code >> 15 & 0x7f));
		*state = (struct frame_state){ record, .saved = { record - 8, record } };
	} else if (record && !state->frame_pointer && code == 0x910003fd) { /* mov x29, sp */
		*state = (struct frame_state){ 0, record, { record - 8, record, NOT_RECOVERABLE } };
	} else if (record && (code & 0xffc07fff) == 0xa8c07bfd) { /* ldp x29, x30, [sp], #n */
		*state = frame_at_entry(true);
	} else if (instruction->id == ARM64_INS_BL || instruction->id == ARM64_INS_BLR) {
		return record;
	} else if (instruction->id != ARM64_INS_SVC) {
		/* Capstone says that a system call changes the link register. It does not. */
		return !writes(disassembler, instruction, fp) &&
		       (state->frame_pointer || !writes(disassembler, instruction, sp_and_link));
	}
	return true;
}

bool frames_agree(const struct frame_state *one, const struct frame_state *other)
{
	for (int i = 0; i < UNWIND_SAVED_COUNT; i++)
		if (one->saved[i] > 0 && other->saved[i] > 0 && one->saved[i] != other->saved[i])
			return false;
	return one->is_root == other->is_root && one->frame_pointer == other->frame_pointer &&
	       (one->frame_pointer || one->stack_pointer == other->stack_pointer);
}

struct unwind_rule frame_rule(const struct frame_state *state, bool is_arm64)
{
	struct unwind_rule rule = { .kind = UNWIND_REGISTER,
				    .cfa_offset = state->frame_pointer ?: state->stack_pointer };

	if (state->is_root)
		return (struct unwind_rule){ .kind = UNWIND_ROOT };
	if (state->frame_pointer)
		rule.cfa_register = is_arm64 ? DWARF_ARM64_FP : DWARF_X86_RBP;
	else
		rule.cfa_register = is_arm64 ? DWARF_ARM64_SP : DWARF_X86_RSP;
	for (int i = 0; i < UNWIND_SAVED_COUNT; i++) {
		if (state->saved[i] == NOT_RECOVERABLE || state->saved[i] > INT16_MAX)
			rule_set_place(&rule, i, UNWIND_LOST, 0);
		else if (state->saved[i])
			rule_set_place(&rule, i, UNWIND_AT_CFA, (int16_t)-state->saved[i]);
	}
	return rule;
}
