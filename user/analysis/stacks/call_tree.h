/* Stacks merged into a tree, given as rows in the order in which they are read or drawn. */
#pragma once

#include "analysis/core/functions.h"
#include "analysis/core/totals.h"

struct tree_request {
	/* NULL for the whole tree. Otherwise it starts at this function. */
	const char *function;
	bool towards_callers; /* without a function, from each leaf */
	bool joins_unnamed;   /* as in struct function_table */
	bool by_name;	      /* siblings in the order of their names, not hottest first */
	double min_share;     /* of the tree's own total */
	size_t max_rows;      /* the smallest go first; 0 for no limit */
	uint32_t max_levels;  /* 0 for no limit */
};

struct tree_row {
	const char *name;
	enum frame_kind kind;
	uint32_t depth;
	struct amount self, total;
	uint64_t offset; /* the weight of all that lies to its left */
	uint32_t number; /* in the counters */
	uint32_t function;
	uint32_t run, step; /* where it is in the tree */
};

/* Frames that follow each other and have the same figures. A deep stack is mostly one run. */
struct tree_run {
	struct tree_row first;
	const uint32_t *further_frames; /* in the profile; backwards if towards the callers */
	uint32_t further_count;
};

struct call_tree {
	struct function_table functions;
	struct counter_sums counters; /* of each row with all below it */
	VEC(struct tree_run) runs;
	size_t row_count;
	uint32_t depth_count;
	bool towards_callers;
	bool is_cut; /* by max_rows */
};

void call_tree_compute(const struct totals *totals, const struct tree_request *request,
		       struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

/* Turns `row` into the next one, or into the first if it is all zeroes. False after the last. */
bool call_tree_next(const struct call_tree *tree, struct tree_row *row);

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name to declare */
#define call_tree_each(row, tree) \
	for (struct tree_row *row = &(struct tree_row){}; call_tree_next(tree, row);)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A few names from the tree's stacks that hold the text, in any letter case. */
string_vec call_tree_similar_names(const struct call_tree *tree, const char *text);
