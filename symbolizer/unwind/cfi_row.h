/*
 * Translates one row of a function's CFI into unwind rules. A row applies to a range of addresses.
 * It says how to compute the canonical frame address (CFA), which is the caller's stack pointer,
 * and has a column for each register that says where the caller's value was saved.
 */
#pragma once

#include "base/cursor.h"
#include "symbolizer/index/builder.h"

enum cfi_how {
	CFI_SAME,
	CFI_UNDEFINED,
	CFI_OFFSET,	/* saved at CFA + value */
	CFI_REGISTER,	/* held in register `value` */
	CFI_EXPRESSION, /* saved at register `base` + value */
	CFI_OTHER,
};

struct cfi_column {
	enum cfi_how how;
	uint64_t base;
	int64_t value;
};

struct cfi_row {
	uint64_t cfa_register;
	int64_t cfa_offset;
	struct cursor cfa_expression; /* overrides the two above unless empty */
	struct cfi_column columns[UNWIND_SAVED_COUNT];
};

/* Where a function's rules go, and the facts that hold for all its rows. */
struct cfi_target {
	struct builder *builder;
	enum rule_rank rank;
	uint64_t registers[UNWIND_SAVED_COUNT]; /* the DWARF number of each column */
	bool is_signal_frame;
};

/* Recognizes an expression of the form `register + offset`. Any other gives CFI_OTHER. */
struct cfi_column cfi_column_from_expression(struct cursor expression);

/* Adds the row's rules for the addresses from `start` up to `end` to the target's builder. */
void cfi_row_add(const struct cfi_target *target, const struct cfi_row *row, uint64_t start,
		 uint64_t end);
