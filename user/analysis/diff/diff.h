/* What changed between two selections, beyond sampling noise. */
#pragma once

#include "analysis/diff/diff_side.h"
#include "analysis/stacks/call_tree.h"

enum side {
	SIDE_BASE,
	SIDE_NEW,
	SIDE_COUNT,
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
	bool has_host_count;
	uint32_t hosts_changed;
};

struct diff {
	const struct diff_side *sides;
	/* Both sides' stacks, each side weighing as its values do. */
	struct totals joined;
	struct function_table functions;
	struct change all;
	VEC(struct diff_row) rows; /* the largest change first */
	size_t host_count;	   /* that rows' changes were looked for on, or 0 */
};

/* All that some part of a side has, and what that is divided by. */
struct exposure {
	double divisor;
	struct amount all;
};

struct change change_between(const struct exposure sides[SIDE_COUNT],
			     const struct amount amounts[SIDE_COUNT], size_t trials);

/* The sides must outlive the diff. */
void diff_compute(const struct diff_side sides[SIDE_COUNT], bool by_total, struct diff *diff);
void diff_free(struct diff *diff);

/* For a row of a tree that was computed from `joined`. */
struct change diff_change_of(const struct diff *diff, const struct call_tree *tree,
			     const struct tree_row *row);

static inline double change_size(const struct change *change)
{
	return change->values[SIDE_NEW] - change->values[SIDE_BASE];
}
