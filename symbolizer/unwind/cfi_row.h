/* One row of a function's CFI, and its translation into unwind rules. */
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

/* What is the same for all rows of a function. */
struct cfi_target {
	struct builder *builder;
	enum rule_rank rank;
	uint64_t registers[UNWIND_SAVED_COUNT]; /* the DWARF number of each column */
	bool is_signal_frame;
};

struct cfi_column cfi_column_from_expression(struct cursor expression);
void cfi_row_add(const struct cfi_target *target, const struct cfi_row *row, uint64_t start,
		 uint64_t end);
