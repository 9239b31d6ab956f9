/* Lists a selection's stacks as the lines of a folded file. */
#pragma once

#include "analysis/core/totals.h"

struct folded_line {
	uint32_t stack;
	uint64_t weight;
};

typedef VEC(struct folded_line) folded_vec;

/* Returns one line for each distinct stack text, in sorted order. The caller frees the array. */
folded_vec folded_compute(const struct totals *totals);
