/* What changed between two selections, beyond sampling noise. */
#pragma once

#include "query/call_tree.h"

enum side {
	SIDE_BASE,
	SIDE_NEW,
	SIDE_COUNT,
};

struct diff_side {
	const struct totals *totals;
	double divisor; /* of its weights: its time, its replicas' time, or its whole weight */
};

struct change {
	double values[SIDE_COUNT]; /* weights over their divisors */
	uint64_t samples[SIDE_COUNT];
	bool is_beyond_noise;
};

struct diff_row {
	const char *symbol, *dso;
	enum frame_kind kind;
	struct change self, total;
};

struct diff {
	struct diff_side sides[SIDE_COUNT];
	/* Both sides' stacks, each side weighing as its values do. */
	struct totals joined;
	struct function_table functions;
	struct change all;
	VEC(struct diff_row) rows; /* the largest change first */
};

void diff_compute(const struct diff_side sides[SIDE_COUNT], bool by_total, struct diff *diff);
void diff_free(struct diff *diff);

/* For a row of a tree that was computed from `joined`. */
struct change diff_change_of(const struct diff *diff, const struct call_tree *tree,
			     const struct tree_row *row);

static inline double change_size(const struct change *change)
{
	return change->values[SIDE_NEW] - change->values[SIDE_BASE];
}
