#include "symbolizer/unwind/functions.h"

#include <capstone/capstone.h>

#include "base/text.h"

#define MAX_FUNCTION_SIZE (1U << 20)

struct functions functions_open(const struct elf_file *file, struct builder *builder)
{
	return (struct functions){ file, builder, claims_resolve(&builder->described),
				   claims_resolve(&builder->rule_claims) };
}

void functions_close(struct functions *functions)
{
	vec_free(&functions->all);
	vec_free(&functions->rules);
}

static struct index_span span_at(const span_vec *spans, uint64_t address)
{
	return spans_cover(spans, address) ? spans->at[spans_search(spans, address)]
					   : (struct index_span){};
}

struct index_span functions_at(const struct functions *functions, uint64_t address)
{
	return span_at(&functions->all, address);
}

const struct unwind_rule *functions_rule_at(const struct functions *functions, uint64_t address)
{
	return dict_key(&functions->builder->rules, span_at(&functions->rules, address).value);
}

struct index_span functions_body(const struct functions *functions, struct index_span function)
{
	const span_vec *rules = &functions->rules;
	struct index_span longest = {};

	for (size_t i = spans_search(rules, function.start);
	     i < rules->len && rules->at[i].start < span_end(&function); i++) {
		uint64_t start = MAX(rules->at[i].start, function.start);
		uint64_t end = MIN(span_end(&rules->at[i]), span_end(&function));

		if (end - start > longest.size)
			longest = (struct index_span){ start, end - start };
	}
	return longest;
}

static void note_x86(const cs_insn *instruction, uint64_t *target, u64_vec *variables)
{
	const cs_x86 *detail = &instruction->detail->x86;

	for (const cs_x86_op *operand = detail->operands;
	     operand < detail->operands + detail->op_count; operand++) {
		if (operand->type == X86_OP_IMM)
			*target = operand->imm;
		if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
			vec_push(variables,
				 instruction->address + instruction->size + operand->mem.disp);
	}
}

/* An address takes two instructions: `adrp` for its page, and an `add` or a load for the rest. */
static void note_arm64(const cs_insn *instruction, uint64_t pages[ARM64_REG_ENDING],
		       uint64_t *target, u64_vec *variables)
{
	const cs_arm64 *detail = &instruction->detail->arm64;
	const cs_arm64_op *operands = detail->operands, *last = operands + detail->op_count - 1;

	if (!detail->op_count)
		return;
	if (last->type == ARM64_OP_IMM)
		*target = last->imm;
	if (instruction->id == ARM64_INS_ADRP)
		pages[operands[0].reg] = last->imm;
	else if (instruction->id == ARM64_INS_ADD && last->type == ARM64_OP_IMM &&
		 pages[operands[1].reg])
		vec_push(variables, pages[operands[1].reg] + last->imm);
	else if (last->type == ARM64_OP_MEM && pages[last->mem.base])
		vec_push(variables, pages[last->mem.base] + last->mem.disp);
}

struct references functions_references(const struct functions *functions, uint64_t address)
{
	struct index_span function = functions_at(functions, address);
	struct cursor code = elf_bytes_at(functions->file, function.start);
	bool is_arm64 = elf_is_arm64(functions->file);
	uint64_t pages[ARM64_REG_ENDING] = {}, at = function.start;
	struct references found = {};
	csh disassembler;

	if (cs_open(is_arm64 ? CS_ARCH_ARM64 : CS_ARCH_X86, is_arm64 ? CS_MODE_ARM : CS_MODE_64,
		    &disassembler))
		return found;
	cs_option(disassembler, CS_OPT_DETAIL, CS_OPT_ON);

	cs_insn *instruction = cs_malloc(disassembler);

	code.left = MIN(code.left, MIN(function.size, MAX_FUNCTION_SIZE));
	while (code.left && cs_disasm_iter(disassembler, &code.at, &code.left, &at, instruction)) {
		uint64_t target = function.start;

		if (is_arm64)
			note_arm64(instruction, pages, &target, &found.variables);
		else
			note_x86(instruction, &target, &found.variables);
		if (target - function.start < function.size)
			continue;
		if (cs_insn_group(disassembler, instruction, CS_GRP_CALL) ||
		    (is_arm64 && instruction->id == ARM64_INS_BL))
			vec_push(&found.calls, target);
		else if (cs_insn_group(disassembler, instruction, CS_GRP_JUMP))
			vec_push(&found.jumps, target);
	}
	cs_free(instruction, 1);
	cs_close(&disassembler);
	return found;
}

void references_free(struct references *references)
{
	vec_free(&references->calls);
	vec_free(&references->jumps);
	vec_free(&references->variables);
}

/* A jump to code that has a frame already is no tail call. */
static bool has_frame_at(const struct functions *functions, uint64_t address)
{
	const struct unwind_rule *rule = functions_rule_at(functions, address);
	bool is_arm64 = elf_is_arm64(functions->file);

	return rule->kind == UNWIND_REGISTER &&
	       (rule->cfa_register != (is_arm64 ? DWARF_ARM64_SP : DWARF_X86_RSP) ||
		rule->cfa_offset > (is_arm64 ? 0 : 8));
}

void functions_name(const struct functions *functions, uint64_t address, const char *name)
{
	CLEANUP(references_free)
	struct references references = functions_references(functions, address);
	struct builder *builder = functions->builder;
	uint64_t named = 0;

	vec_push(&references.jumps, address);
	vec_each(target, &references.jumps) {
		struct index_span part = functions_at(functions, *target);

		if (part.start == named ||
		    (*target != address && !has_frame_at(functions, *target)))
			continue;
		named = part.start;
		claims_add(&builder->symbols, part.start, span_end(&part),
			   builder_string(builder, name), RANK_UNSIZED);
	}
}

bool is_function_named(const char *symbol, const char *function)
{
	return starts_with(symbol, function) && strchr(".", symbol[strlen(function)]);
}
