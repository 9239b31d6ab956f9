/*
 * Following the frame pointer blindly skips the caller of any function that has
 * not set one up, and the stack still looks whole. So each function without CFI
 * is followed from its entry, and gets rules only for the instructions where it
 * provably has no frame yet, or a standard one. The rest stays without a rule.
 */
#include "symbolizer/unwind/code_flow.h"

#include <capstone/capstone.h>

#include "base/idmap.h"

/* Bounds the time spent on one file to about a second. */
#define MAX_INSTRUCTIONS 1000000
#define X86_FRAME_RECORD_SIZE 16

enum frame_state {
	FRAME_UNKNOWN,
	FRAME_NONE,   /* as at the entry */
	FRAME_PUSHED, /* the frame record is at the stack pointer */
	FRAME_SET,    /* the frame pointer points at the frame record */
	FRAME_ROOT,   /* the program's entry point, which has no caller */
};

struct position {
	uint64_t address;
	enum frame_state state;
	int32_t frame_size; /* from the frame record to the CFA */
};

struct visit {
	struct position position;
	uint32_t size;
};

struct flow {
	const struct elf_file *file;
	struct builder *builder;
	csh disassembler;
	cs_insn *instruction;
	span_vec described;
	u64_vec *starts;
	struct idmap is_start;
	struct idmap states; /* each instruction's enum frame_state, in place of a pointer */
	VEC(struct position) pending;
	VEC(struct visit) visits;
};

static bool in_group(const struct flow *flow, unsigned group)
{
	return cs_insn_group(flow->disassembler, flow->instruction, group);
}

static bool is_code(const struct flow *flow, const char *bytes)
{
	return cursor_starts_with(cursor_over(flow->instruction->bytes, flow->instruction->size),
				  bytes, strlen(bytes));
}

/* Returns whether the instruction changes a register that this state's rule relies on. */
static bool breaks_rule(const struct flow *flow, enum frame_state state)
{
	static const uint16_t x86[] = { X86_REG_RBP, X86_REG_EBP, X86_REG_RSP, X86_REG_ESP, 0 };
	static const uint16_t arm64[] = { ARM64_REG_X29, ARM64_REG_W29, ARM64_REG_SP,
					  ARM64_REG_X30, ARM64_REG_W30, 0 };
	const uint16_t *needed = elf_is_arm64(flow->file) ? arm64 : x86;
	uint8_t read_count, written_count;
	cs_regs read, written;

	if (cs_regs_access(flow->disassembler, flow->instruction, read, &read_count, written,
			   &written_count))
		return true;
	for (int i = 0; needed[i] && (state != FRAME_SET || i < 2); i++)
		for (int j = 0; j < written_count; j++)
			if (written[j] == needed[i])
				return true;
	return false;
}

static enum frame_state x86_state_after(const struct flow *flow, struct position *position)
{
	enum frame_state state = position->state;

	position->frame_size = X86_FRAME_RECORD_SIZE;
	if (state == FRAME_NONE && is_code(flow, "\x55")) /* push rbp */
		return FRAME_PUSHED;
	if (state == FRAME_PUSHED &&
	    (is_code(flow, "\x48\x89\xe5") || is_code(flow, "\x48\x8b\xec")))
		return FRAME_SET;
	if (state != FRAME_NONE &&
	    (is_code(flow, "\x5d") || is_code(flow, "\xc9"))) /* pop, leave */
		return FRAME_NONE;
	return in_group(flow, CS_GRP_CALL) || !breaks_rule(flow, state) ? state : FRAME_UNKNOWN;
}

static bool is_arm64_call(const struct flow *flow)
{
	return flow->instruction->id == ARM64_INS_BL || flow->instruction->id == ARM64_INS_BLR;
}

static enum frame_state arm64_state_after(const struct flow *flow, struct position *position)
{
	uint32_t code = cursor_uint_at(cursor_over(flow->instruction->bytes, 4), 0, 4);
	enum frame_state state = position->state;

	if (state == FRAME_NONE &&
	    (code & 0xffe07fff) == 0xa9a07bfd) { /* stp x29, x30, [sp, #-n]! */
		position->frame_size = 8 * (128 - (int32_t)(code >> 15 & 0x7f));
		return FRAME_PUSHED;
	}
	if (state == FRAME_PUSHED && code == 0x910003fd) /* mov x29, sp */
		return FRAME_SET;
	if (state != FRAME_NONE && (code & 0xffc07fff) == 0xa8c07bfd) /* ldp x29, x30, [sp], #n */
		return FRAME_NONE;
	if (is_arm64_call(flow))
		return state == FRAME_NONE ? FRAME_UNKNOWN : state;
	/* Capstone says that a system call changes the link register. It does not. */
	return flow->instruction->id != ARM64_INS_SVC && breaks_rule(flow, state) ? FRAME_UNKNOWN
										  : state;
}

struct control {
	uint64_t target; /* of a direct call or jump, else 0 */
	bool is_call, is_return, falls_through;
};

static struct control control_of(const struct flow *flow)
{
	const cs_detail *detail = flow->instruction->detail;
	unsigned id = flow->instruction->id;
	struct control control = {};

	if (elf_is_arm64(flow->file)) {
		const cs_arm64_op *last =
			&detail->arm64.operands[MAX(detail->arm64.op_count, 1) - 1];
		bool is_always =
			detail->arm64.cc == ARM64_CC_INVALID || detail->arm64.cc == ARM64_CC_AL;

		control.is_call = is_arm64_call(flow);
		control.is_return = id == ARM64_INS_RET;
		control.falls_through = id != ARM64_INS_BR && id != ARM64_INS_BRK &&
					!(id == ARM64_INS_B && is_always);
		control.target = last->type == ARM64_OP_IMM ? last->imm : 0;
	} else {
		control.is_call = in_group(flow, CS_GRP_CALL);
		control.is_return = in_group(flow, CS_GRP_RET);
		control.falls_through = id != X86_INS_JMP && id != X86_INS_HLT &&
					id != X86_INS_UD2 && id != X86_INS_INT3;
		control.target =
			detail->x86.operands->type == X86_OP_IMM ? detail->x86.operands->imm : 0;
	}
	control.falls_through &= !control.is_return;
	if (!control.is_call && !in_group(flow, CS_GRP_JUMP))
		control.target = 0;
	return control;
}

static void add_start(struct flow *flow, uint64_t address)
{
	if (!spans_cover(&flow->described, address) && !idmap_get(&flow->is_start, address)) {
		idmap_put(&flow->is_start, address, flow);
		vec_push(flow->starts, address);
	}
}

static void go_to(struct flow *flow, struct position from, uint64_t address)
{
	/* After a call that never returns, the next bytes are another function's. */
	if (from.state != FRAME_NONE && idmap_get(&flow->is_start, address))
		return;
	from.address = address;
	vec_push(&flow->pending, from);
}

/* Steps through one instruction. Returns false if it contradicts the assumed frame state. */
static bool visit(struct flow *flow, struct position position)
{
	uintptr_t seen = (uintptr_t)idmap_get(&flow->states, position.address);
	struct cursor code = elf_bytes_at(flow->file, position.address);
	uint64_t next = position.address;

	if (seen)
		return seen == position.state;
	if (spans_cover(&flow->described, next) || flow->states.count >= MAX_INSTRUCTIONS ||
	    !code.left ||
	    !cs_disasm_iter(flow->disassembler, &code.at, &code.left, &next, flow->instruction))
		return true;
	idmap_put(&flow->states, position.address, (void *)(uintptr_t)position.state);
	vec_push(&flow->visits, (struct visit){ position, flow->instruction->size });

	struct control control = control_of(flow);

	if (control.is_return)
		return position.state == FRAME_NONE;
	if (position.state != FRAME_ROOT)
		position.state = (elf_is_arm64(flow->file) ? arm64_state_after
							   : x86_state_after)(flow, &position);
	if (control.target && control.is_call)
		add_start(flow, control.target);
	if (position.state == FRAME_UNKNOWN)
		return true;
	if (control.target && !control.is_call)
		go_to(flow, position, control.target);
	if (control.falls_through)
		go_to(flow, position, next);
	return true;
}

static struct unwind_rule rule_at(const struct flow *flow, const struct position *position)
{
	bool is_arm64 = elf_is_arm64(flow->file);
	struct unwind_rule rule = { .kind = UNWIND_REGISTER,
				    .cfa_register = is_arm64 ? DWARF_ARM64_SP : DWARF_X86_RSP };

	if (position->state == FRAME_ROOT)
		return (struct unwind_rule){ .kind = UNWIND_ROOT };
	if (position->state == FRAME_SET) {
		rule.cfa_register = is_arm64 ? DWARF_ARM64_FP : DWARF_X86_RBP;
		rule_set_place(&rule, UNWIND_AUX, UNWIND_LOST, 0);
	}
	if (position->state != FRAME_NONE) {
		rule.cfa_offset = position->frame_size;
		rule_set_place(&rule, UNWIND_RA, UNWIND_AT_CFA,
			       (int16_t)(8 - position->frame_size));
		rule_set_place(&rule, UNWIND_FP, UNWIND_AT_CFA, (int16_t)-position->frame_size);
	} else if (!is_arm64) {
		rule.cfa_offset = 8;
		rule_set_place(&rule, UNWIND_RA, UNWIND_AT_CFA, -8);
	}
	return rule;
}

static void follow(struct flow *flow, uint64_t address, enum frame_state state)
{
	flow->visits.len = flow->pending.len = 0;
	vec_push(&flow->pending, (struct position){ .address = address, .state = state });
	while (flow->pending.len)
		if (!visit(flow, flow->pending.at[--flow->pending.len]))
			return;
	vec_each(done, &flow->visits) {
		struct unwind_rule rule = rule_at(flow, &done->position);

		builder_add_rule(flow->builder, done->position.address,
				 done->position.address + done->size, &rule, RULE_FROM_CODE);
	}
}

/* Finds functions in a gap between those with CFI, for files that have no symbols. */
static void search_gap(struct flow *flow, uint64_t start, uint64_t end)
{
	struct cursor gap = elf_bytes_at(flow->file, start);

	gap.left = MIN(gap.left, end - start);
	/* glibc ends the CFI of clone() just before its system call. */
	if (cursor_starts_with(gap, "\x0f\x05", 2))
		add_start(flow, start);
	for (struct cursor rest = gap; rest.left;) {
		const uint8_t *prologue = memmem(rest.at, rest.left, "\x55\x48\x89\xe5", 4);

		if (!prologue)
			break;
		add_start(flow, start + (prologue - gap.at));
		rest = cursor_from(rest, prologue - rest.at + 1);
	}
}

static void search_section(struct flow *flow, struct elf_file *file, struct elf_section *section)
{
	uint64_t at = section->header.sh_addr, end = at + section->header.sh_size;
	uint32_t type = section->header.sh_type;

	if (type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY)
		for (struct cursor entries = elf_section_bytes(file, section); entries.left;)
			add_start(flow, cursor_uint(&entries, 8));
	if (!(section->header.sh_flags & SHF_EXECINSTR))
		return;
	if (!strcmp(section->name, ".init") || !strcmp(section->name, ".fini"))
		add_start(flow, at);
	for (size_t i = spans_search(&flow->described, at); at < end && !elf_is_arm64(file); i++) {
		bool is_last = i >= flow->described.len;

		if (is_last || flow->described.at[i].start > at)
			search_gap(flow, at, is_last ? end : MIN(flow->described.at[i].start, end));
		at = is_last ? end : span_end(&flow->described.at[i]);
	}
}

void code_flow_add_rules(struct elf_file *file, struct builder *builder, const u64_vec *starts)
{
	autovec u64_vec pending = {};
	struct flow flow = { .file = file, .builder = builder, .starts = &pending };
	bool is_arm64 = elf_is_arm64(file);

	if (cs_open(is_arm64 ? CS_ARCH_ARM64 : CS_ARCH_X86, is_arm64 ? CS_MODE_ARM : CS_MODE_64,
		    &flow.disassembler))
		return;
	cs_option(flow.disassembler, CS_OPT_DETAIL, CS_OPT_ON);
	flow.instruction = cs_malloc(flow.disassembler);
	flow.described = claims_resolve(&builder->described);

	vec_each(start, starts)
		add_start(&flow, *start);
	vec_each(section, &file->sections)
		search_section(&flow, file, section);
	if (file->header.e_entry)
		follow(&flow, file->header.e_entry, FRAME_ROOT);
	for (size_t i = 0; i < pending.len; i++)
		if (pending.at[i])
			follow(&flow, pending.at[i], FRAME_NONE);

	cs_free(flow.instruction, 1);
	cs_close(&flow.disassembler);
	vec_free(&flow.described);
	idmap_free(&flow.is_start);
	idmap_free(&flow.states);
	vec_free(&flow.pending);
	vec_free(&flow.visits);
}
