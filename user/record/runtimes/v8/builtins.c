/*
 * Many built-ins make a frame on some paths only. Where there is none, the frame pointer is still
 * the caller's, and following it would skip that caller.
 *
 * Only an instruction that writes the frame pointer can change whether there is a frame. So all
 * instructions that are connected without one agree, and each such group takes its state from what
 * lies at its edges. This also covers code that only a jump table reaches.
 */
#include "record/runtimes/v8/builtins.h"

#include <capstone/capstone.h>

#include "base/text.h"
#include "bpf/runtimes/v8/abi.h"

#define MAX_BUILTINS_SIZE (16U << 20)
#define MAX_BUILTIN_SIZE (128U << 10)
#define ALIGNMENT 32
#define PADDING 0xcc
#define NO_TARGET UINT32_MAX
#define X86_HIGH_REGISTER 0x41
#define X86_PUSH 0x50
#define X86_POP 0x58
#define MAX_SAVED 16
/* The entries from C++ save 18 registers above their frame record, from d14 and d15 on. */
#define ARM64_ENTRY_START 0x6dbf3fee
#define ARM64_ENTRY_FRAME_SIZE (20 * 8)
/* str x30, [sp]. The last step into C++ has no frame but its caller's, and stands for both. */
#define ARM64_SHARES_FRAME 0xf90003fe

enum effect {
	EFFECT_NONE,
	EFFECT_MOVES_STACK, /* or overwrites the link register */
	EFFECT_CALLS,
	EFFECT_PUSHES_RECORD,
	EFFECT_MAKES_FRAME,
	EFFECT_LEAVES_FRAME,
	EFFECT_LOSES_FRAME, /* it writes the frame pointer in some other way */
	EFFECT_RETURNS,
	EFFECT_GOES_AWAY,
};

enum evidence {
	HAS_FRAME = 1,
	HAS_NO_FRAME = 2,
	HAS_CALL = 4 /* nearly all calls are made from a frame */
};

struct step {
	uint32_t offset, target; /* a jump's target is an offset, and later a step's number */
	uint32_t group;
	uint8_t effect, evidence;
	uint8_t pushes, pops; /* 0, or one more than the number of an x86 register */
	uint8_t saved;	      /* how many registers are on the stack for a call, before this step */
	bool has_moved_stack;
};

typedef VEC(struct step) step_vec;

struct survey {
	struct builder *builder;
	bool is_arm64;
	csh disassembler;
	cs_insn *instruction;
	/* Of one built-in. */
	step_vec steps;
	int16_t entry_frame_size;
};

static enum effect x86_effect(const cs_insn *instruction)
{
	const char *operands = instruction->op_str;

	switch (instruction->id) {
	case X86_INS_RET:
		return EFFECT_RETURNS;
	case X86_INS_JMP:
	case X86_INS_INT3:
	case X86_INS_UD2:
		return EFFECT_GOES_AWAY;
	case X86_INS_LEAVE:
		return EFFECT_LEAVES_FRAME;
	case X86_INS_PUSH:
		return streq(operands, "rbp") ? EFFECT_PUSHES_RECORD : EFFECT_MOVES_STACK;
	case X86_INS_POP:
		return streq(operands, "rbp") ? EFFECT_LEAVES_FRAME : EFFECT_MOVES_STACK;
	case X86_INS_CALL:
		return EFFECT_CALLS;
	case X86_INS_CMP:
		return EFFECT_NONE;
	default:
		if (starts_with(operands, "rbp,"))
			return streq(operands, "rbp, rsp") ? EFFECT_MAKES_FRAME
							   : EFFECT_LOSES_FRAME;
		return starts_with(operands, "rsp,") ? EFFECT_MOVES_STACK : EFFECT_NONE;
	}
}

static enum effect arm64_effect(uint32_t code)
{
	bool is_load = (code & 0x0a400000) == 0x08400000,
	     is_pair = (code & 0x3c000000) == 0x28000000;
	uint32_t first = code & 0x1f, base = code >> 5 & 0x1f, second = code >> 10 & 0x1f;

	if ((code & 0xfffff000) == 0xd65f0000)
		return EFFECT_RETURNS;
	/* b, br, brk, and padding */
	if (code >> 26 == 5 || (code & 0xfffffc1f) == 0xd61f0000 || code >> 21 == 0x6a1 ||
	    code == 0x01010101U * PADDING)
		return EFFECT_GOES_AWAY;
	if (code == 0xa9bf7bfd) /* stp x29, x30, [sp, #-16]! */
		return EFFECT_PUSHES_RECORD;
	if ((code & 0xffc003ff) == 0x910003fd) /* add x29, sp, #N */
		return EFFECT_MAKES_FRAME;
	if (is_load && is_pair && first == 29 && second == 30)
		return base == 31 ? EFFECT_LEAVES_FRAME : EFFECT_LOSES_FRAME;
	if (is_load && !(code >> 26 & 1) && (first == 29 || (is_pair && second == 29)))
		return EFFECT_LOSES_FRAME;
	/* bl and blr */
	return code >> 26 == 0x25 || (code & 0xfffffc1f) == 0xd63f0000 ? EFFECT_CALLS : EFFECT_NONE;
}

static bool arm64_writes_stack_or_link(const cs_insn *instruction)
{
	const char *operands = instruction->op_str;

	return (starts_with(operands, "sp,") && instruction->id != ARM64_INS_CMP) ||
	       (strstr(operands, "[sp") && (strchr(operands, '!') || strstr(operands, "], #"))) ||
	       (starts_with(operands, "x30,") && *instruction->mnemonic != 's');
}

/* Returns the address in a direct jump, or 0. */
static uint64_t jump_target(const struct survey *survey)
{
	const cs_insn *instruction = survey->instruction;
	const char *number = strstr(instruction->op_str, "0x");
	unsigned id = instruction->id;

	if (!survey->is_arm64)
		return *instruction->mnemonic == 'j' && number == instruction->op_str
			       ? strtoull(number, NULL, 16)
			       : 0;
	if (id != ARM64_INS_B && id != ARM64_INS_CBZ && id != ARM64_INS_CBNZ &&
	    id != ARM64_INS_TBZ && id != ARM64_INS_TBNZ)
		return 0;
	number = strrchr(instruction->op_str, '#');
	return number ? strtoull(number + 1, NULL, 16) : 0;
}

/* Returns one more than the register's number in such a push or pop, or else 0. */
static uint8_t x86_stack_register(uint32_t code, uint8_t opcode)
{
	bool is_high = (code & 0xff) == X86_HIGH_REGISTER;
	uint8_t number = (code >> 8 * is_high) - opcode;

	return number < 8 ? 1 + 8 * is_high + number : 0;
}

static struct step decode_step(struct survey *survey, struct cursor *code, uint64_t start,
			       uint64_t *address)
{
	struct step step = { *address - start, NO_TARGET, survey->steps.len, EFFECT_GOES_AWAY };
	uint32_t word = cursor_uint_at(*code, 0, 4), size = survey->is_arm64 ? 4 : 1;

	if (!cs_disasm_iter(survey->disassembler, &code->at, &code->left, address,
			    survey->instruction)) {
		*address += size;
		cursor_take(code, size);
		return step;
	}

	uint64_t target = jump_target(survey) - start;

	step.target = target < MAX_BUILTIN_SIZE ? target : NO_TARGET;
	step.effect = survey->is_arm64 ? arm64_effect(word) : x86_effect(survey->instruction);
	if (survey->is_arm64 && !step.effect && arm64_writes_stack_or_link(survey->instruction))
		step.effect = EFFECT_MOVES_STACK;
	if (survey->is_arm64 && word == ARM64_SHARES_FRAME)
		step.evidence = HAS_FRAME;
	if (!survey->is_arm64 && step.effect == EFFECT_MOVES_STACK) {
		step.pushes = x86_stack_register(word, X86_PUSH);
		step.pops = x86_stack_register(word, X86_POP);
	}
	return step;
}

/* Each built-in is aligned, and followed by at least one byte of padding. */
static uint64_t distance_to_next(struct cursor code, uint64_t address)
{
	uint64_t distance = ALIGNMENT - address % ALIGNMENT;

	while (distance < code.left &&
	       (code.at[distance - 1] != PADDING || code.at[distance] == PADDING))
		distance += ALIGNMENT;
	return MIN(distance, code.left);
}

/* Decodes one built-in, and returns its end. A trap looks like padding, but is jumped over. */
static uint64_t decode(struct survey *survey, struct cursor *code, uint64_t start)
{
	uint64_t end = start, reach = start;

	survey->steps.len = 0;
	for (bool goes_on = true; goes_on && code->left;) {
		struct cursor part = cursor_split(code, distance_to_next(*code, end));
		uint64_t address = end;

		end += part.left;
		while (part.left)
			vec_push(&survey->steps, decode_step(survey, &part, start, &address));
		goes_on = false;
		vec_each(step, &survey->steps) {
			uint64_t target = start + step->target;

			if (step->target != NO_TARGET && target % ALIGNMENT)
				reach = MAX(reach, target);
			goes_on |= target == end && step->effect == EFFECT_NONE;
		}
		goes_on = (goes_on || reach > end) && end - start < MAX_BUILTIN_SIZE;
	}
	return end;
}

/*
 * The collector's write barrier is called with or without a frame, between pushes of registers and
 * their pops. Such a stretch says nothing of a frame, and leaves the stack as it was.
 */
static void pass_over_saving_call(step_vec *steps, struct step *call)
{
	struct step *first = call, *last = call;

	for (struct step *step = call - 1;
	     step >= steps->at && last < &vec_last(steps) && last - call < MAX_SAVED; step--) {
		if (step->pushes && step->pushes == last[1].pops) {
			first = step;
			last++;
		} else if (step->effect != EFFECT_NONE || step->target != NO_TARGET ||
			   step->saved) {
			break;
		}
	}
	for (struct step *step = first; first < call && step <= last; step++) {
		step->effect = EFFECT_NONE;
		if (step < last)
			step[1].saved = step->saved + !!step->pushes - !!step->pops;
	}
}

static int compare_offset(const void *offset, const void *step)
{
	return COMPARE(*(const uint32_t *)offset, ((const struct step *)step)->offset);
}

static struct step *group_of(step_vec *steps, uint32_t number)
{
	while (steps->at[number].group != number)
		number = steps->at[number].group = steps->at[steps->at[number].group].group;
	return &steps->at[number];
}

static void join(step_vec *steps, uint32_t one, uint32_t other)
{
	struct step *kept = group_of(steps, one), *joined = group_of(steps, other);

	kept->evidence |= joined->evidence;
	joined->group = kept->group;
}

static void find_groups(step_vec *steps)
{
	steps->at->evidence |= HAS_NO_FRAME;
	for (uint32_t i = 0; i < steps->len; i++) {
		struct step *step = &steps->at[i];
		const struct step *target = bsearch(&step->target, steps->at, steps->len,
						    sizeof(*step), compare_offset);
		bool has_next = i + 1 < steps->len, makes = step->effect == EFFECT_MAKES_FRAME;

		step->target = target ? target - steps->at : NO_TARGET;
		if (target)
			join(steps, i, step->target);
		if (step->effect == EFFECT_CALLS)
			group_of(steps, i)->evidence |= HAS_CALL;
		if (step->effect <= EFFECT_PUSHES_RECORD && has_next) {
			join(steps, i, i + 1);
		} else if (step->effect == EFFECT_RETURNS) {
			group_of(steps, i)->evidence |= HAS_NO_FRAME;
		} else if ((makes || step->effect == EFFECT_LEAVES_FRAME) && has_next) {
			group_of(steps, i)->evidence |= makes ? HAS_NO_FRAME : HAS_FRAME;
			group_of(steps, i + 1)->evidence |= makes ? HAS_FRAME : HAS_NO_FRAME;
		}
	}
}

/* Without a frame, the return address can be found only until the stack pointer moves. */
static void follow_stack_moves(step_vec *steps)
{
	autovec u32_vec pending = {};

	for (uint32_t i = 0; i < steps->len; i++)
		if (steps->at[i].effect == EFFECT_MOVES_STACK ||
		    steps->at[i].effect == EFFECT_PUSHES_RECORD ||
		    steps->at[i].effect == EFFECT_LOSES_FRAME)
			vec_push(&pending, i + 1);
	while (pending.len) {
		uint32_t number = pending.at[--pending.len];

		if (number >= steps->len || steps->at[number].has_moved_stack)
			continue;
		steps->at[number].has_moved_stack = true;
		vec_push(&pending, steps->at[number].target);
		if (steps->at[number].effect == EFFECT_NONE)
			vec_push(&pending, number + 1);
	}
}

static struct unwind_rule frame_pointer_rule(uint8_t evidence)
{
	struct unwind_rule rule = { .kind = UNWIND_JIT_FRAME };

	if (evidence == (HAS_NO_FRAME | HAS_CALL))
		rule.cfa_offset = V8_CALLS_WITHOUT_FRAME;
	else if (evidence && !(evidence & HAS_NO_FRAME))
		rule.cfa_offset = V8_FRAME_IS_MADE;
	return rule;
}

static struct unwind_rule rule_at(struct survey *survey, uint32_t number)
{
	const struct step *step = &survey->steps.at[number];
	uint8_t evidence = group_of(&survey->steps, number)->evidence;
	struct unwind_rule rule = { .kind = UNWIND_REGISTER,
				    .cfa_register =
					    survey->is_arm64 ? DWARF_ARM64_SP : DWARF_X86_RSP };
	bool is_pushed =
		number && step[-1].effect == EFFECT_PUSHES_RECORD && !step[-1].has_moved_stack;

	if (survey->entry_frame_size && (evidence & (HAS_FRAME | HAS_CALL))) {
		rule.cfa_register = DWARF_ARM64_FP;
		rule.cfa_offset = survey->entry_frame_size;
		rule_set_place(&rule, UNWIND_RA, UNWIND_AT_CFA, (int16_t)(8 - rule.cfa_offset));
		rule_set_place(&rule, UNWIND_FP, UNWIND_AT_CFA, (int16_t)-rule.cfa_offset);
		rule_set_place(&rule, UNWIND_AUX, UNWIND_LOST, 0);
		return rule;
	}
	if (evidence != HAS_NO_FRAME ||
	    (step->has_moved_stack && !is_pushed && step->effect != EFFECT_RETURNS))
		return frame_pointer_rule(evidence);
	rule.cfa_offset = is_pushed ? 16 : survey->is_arm64 ? 0 : 8 + 8 * step->saved;
	if (rule.cfa_offset)
		rule_set_place(&rule, UNWIND_RA, UNWIND_AT_CFA, -8);
	return rule;
}

static void add_builtin(struct survey *survey, uint64_t start, uint64_t end)
{
	step_vec *steps = &survey->steps;

	vec_each(step, steps)
		if (step->effect == EFFECT_CALLS)
			pass_over_saving_call(steps, step);
	find_groups(steps);
	follow_stack_moves(steps);
	for (uint32_t first = 0, last; first < steps->len; first = last) {
		struct unwind_rule rule = rule_at(survey, first), next = rule;

		for (last = first; last < steps->len && !memcmp(&next, &rule, sizeof(rule));)
			next = ++last < steps->len ? rule_at(survey, last) : rule;
		builder_add_rule(survey->builder, start + steps->at[first].offset,
				 last < steps->len ? start + steps->at[last].offset : end, &rule,
				 RULE_FROM_RUNTIME);
	}
	claims_add(&survey->builder->symbols, start, end, 0, RANK_NAMELESS);
}

void builtins_add_rules(const struct elf_file *file, struct builder *builder, uint64_t start,
			uint64_t end)
{
	struct survey survey = { builder, elf_is_arm64(file) };
	struct cursor code = elf_bytes_at(file, start);

	code.left = MIN(code.left, end - start);
	claims_add(&builder->described, start, end, 0, 0);
	if (code.left > MAX_BUILTINS_SIZE ||
	    cs_open(survey.is_arm64 ? CS_ARCH_ARM64 : CS_ARCH_X86,
		    survey.is_arm64 ? CS_MODE_ARM : CS_MODE_64, &survey.disassembler))
		return;
	survey.instruction = cs_malloc(survey.disassembler);
	for (uint64_t next; code.left; start = next) {
		survey.entry_frame_size =
			survey.is_arm64 && cursor_uint_at(code, 0, 4) == ARM64_ENTRY_START
				? ARM64_ENTRY_FRAME_SIZE
				: 0;
		next = decode(&survey, &code, start);
		add_builtin(&survey, start, next);
	}
	cs_free(survey.instruction, 1);
	cs_close(&survey.disassembler);
	vec_free(&survey.steps);
}
