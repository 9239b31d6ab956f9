/* A selection as folded lines: one for each distinct text, in order. */
#pragma once

#include "analysis/core/totals.h"

struct folded_line {
	uint32_t stack;
	uint64_t weight;
};

typedef VEC(struct folded_line) folded_vec;

folded_vec folded_compute(const struct totals *totals);
