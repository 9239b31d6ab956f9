/*
 * An unwind rule cannot hold a DWARF expression, but compilers, linkers and OpenSSL use only a few
 * forms of expression. Those are recognized here. With any other, the stack is marked as
 * incomplete.
 */
#include "symbolizer/unwind/cfi_row.h"

#include <dwarf.h>

#define PLT_STUB_SIZE 16
#define MAX_PLT_SIZE (16U << 20)

static bool take_operation(struct cursor *expression, uint8_t operation)
{
	return cursor_starts_with(*expression, &operation, 1) && cursor_take(expression, 1);
}

static bool take_register(struct cursor *expression, uint64_t *number, int64_t *offset)
{
	if (!expression->left || *expression->at < DW_OP_breg0 || *expression->at > DW_OP_breg31)
		return false;
	*number = cursor_uint(expression, 1) - DW_OP_breg0;
	*offset = cursor_sleb(expression);
	return true;
}

struct cfi_column cfi_column_from_expression(struct cursor expression)
{
	struct cfi_column column = { .how = CFI_EXPRESSION };

	if (!take_register(&expression, &column.base, &column.value) || expression.left)
		column.how = CFI_OTHER;
	return column;
}

/* Matches `base + offset`, or `*(base + offset [+ 8 * index]) [+ addend]`. */
static bool set_cfa(struct unwind_rule *rule, const struct cfi_row *row)
{
	struct cursor expression = row->cfa_expression;
	uint64_t base = row->cfa_register, index = UNWIND_NO_REGISTER, addend = 0;
	int64_t offset = row->cfa_offset, index_offset = 0;

	rule->kind = UNWIND_REGISTER;
	if (expression.left && !take_register(&expression, &base, &offset))
		return false;
	if (expression.left) {
		if (take_register(&expression, &index, &index_offset) &&
		    (index_offset || !take_operation(&expression, DW_OP_lit8) ||
		     !take_operation(&expression, DW_OP_mul) ||
		     !take_operation(&expression, DW_OP_plus)))
			return false;
		if (!take_operation(&expression, DW_OP_deref))
			return false;
		if (take_operation(&expression, DW_OP_plus_uconst))
			addend = cursor_uleb(&expression);
		rule->kind = UNWIND_MEMORY;
		rule->index_register = index;
		rule->cfa_addend = (int8_t)addend;
	}
	rule->cfa_register = base;
	rule->cfa_offset = (int32_t)offset;
	return !expression.left && !expression.failed && base < UNWIND_NO_REGISTER &&
	       offset == rule->cfa_offset && addend <= INT8_MAX;
}

static void set_saved(struct unwind_rule *rule, const struct cfi_target *target,
		      enum unwind_saved saved, const struct cfi_column *column)
{
	enum unwind_place place = UNWIND_LOST;
	int64_t offset = column->value;

	if (column->how == CFI_SAME) {
		/* A return address that was never saved is still in its own column's register. */
		bool moved = saved == UNWIND_RA && target->registers[saved] != DWARF_ARM64_LR;

		place = moved ? UNWIND_IN_REGISTER : UNWIND_SAME;
		offset = moved ? (int64_t)target->registers[saved] : 0;
	} else if (column->how == CFI_REGISTER) {
		place = UNWIND_IN_REGISTER;
	} else if (column->how == CFI_OFFSET) {
		place = UNWIND_AT_CFA;
		/* arm64 saves registers at the bottom of a frame, which may be far from the CFA. */
		if (offset < INT16_MIN && offset > INT32_MIN && rule->kind == UNWIND_REGISTER) {
			place = UNWIND_AT_BASE;
			offset += rule->cfa_offset;
		}
	} else if (column->how == CFI_EXPRESSION && column->base == rule->cfa_register) {
		place = UNWIND_AT_BASE;
	} else if (column->how == CFI_EXPRESSION && column->base == target->registers[UNWIND_FP]) {
		place = UNWIND_AT_FP;
	}
	if (place == UNWIND_LOST || offset != (int16_t)offset)
		rule_set_place(rule, saved, UNWIND_LOST, 0);
	else
		rule_set_place(rule, saved, place, (int16_t)offset);
}

static void add_plain_row(const struct cfi_target *target, const struct cfi_row *row,
			  uint64_t start, uint64_t end)
{
	struct unwind_rule rule = {};
	bool has_cfa = set_cfa(&rule, row);

	for (int saved = 0; saved < UNWIND_SAVED_COUNT; saved++)
		set_saved(&rule, target, saved, &row->columns[saved]);
	if (row->columns[UNWIND_RA].how == CFI_UNDEFINED)
		rule = (struct unwind_rule){ .kind = UNWIND_ROOT };
	else if (!has_cfa || UNWIND_PLACE(&rule, UNWIND_RA) == UNWIND_LOST)
		rule = (struct unwind_rule){ .kind = UNWIND_UNSUPPORTED };
	else if (target->is_signal_frame)
		rule.kind |= UNWIND_CALLER_INTERRUPTED;
	builder_add_rule(target->builder, start, end, &rule, target->rank);
}

/* The x86-64 PLT's CFA is `rsp + 8 + (rip % 16 >= N ? 8 : 0)`. Returns N, or 0 if no match. */
static unsigned plt_push_end(struct cursor expression)
{
	static const uint8_t before[] = { DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and };
	static const uint8_t after[] = { DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus };

	if (expression.left != sizeof(before) + 1 + sizeof(after) ||
	    !cursor_starts_with(expression, before, sizeof(before)) ||
	    !cursor_starts_with(cursor_from(expression, sizeof(before) + 1), after, sizeof(after)))
		return 0;
	return (expression.at[sizeof(before)] - DW_OP_lit0) & (PLT_STUB_SIZE - 1);
}

void cfi_row_add(const struct cfi_target *target, const struct cfi_row *row, uint64_t start,
		 uint64_t end)
{
	unsigned push_end = plt_push_end(row->cfa_expression);

	if (start >= end)
		return;
	if (!push_end || start % PLT_STUB_SIZE || end - start > MAX_PLT_SIZE) {
		add_plain_row(target, row, start, end);
		return;
	}

	struct cfi_row stub_row = *row;

	stub_row.cfa_expression = (struct cursor){};
	stub_row.cfa_register = DWARF_X86_RSP;
	for (uint64_t stub = start; stub - start < end - start; stub += PLT_STUB_SIZE) {
		stub_row.cfa_offset = 8;
		add_plain_row(target, &stub_row, stub, MIN(stub + push_end, end));
		stub_row.cfa_offset = 16;
		add_plain_row(target, &stub_row, stub + push_end, MIN(stub + PLT_STUB_SIZE, end));
	}
}
