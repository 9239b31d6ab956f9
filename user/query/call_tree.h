/* Stacks merged into a tree, given as rows in the order in which they are read or drawn. */
#pragma once

#include "query/functions.h"
#include "query/totals.h"

struct tree_request {
	/* NULL for the whole tree. Otherwise it starts at this function. */
	const char *function;
	bool towards_callers; /* without a function, from each leaf */
	bool joins_unnamed;   /* as in struct function_table */
	bool by_name;	      /* siblings in the order of their names, not hottest first */
	double min_share;     /* of the tree's own total */
	size_t max_rows;      /* the smallest go first; 0 for no limit */
};

struct tree_row {
	const char *name;
	enum frame_kind kind;
	uint32_t depth;
	struct amount self, total;
	uint64_t offset; /* the weight of all that lies to its left */
	uint32_t number; /* in the counters */
	uint32_t function;
};

struct call_tree {
	struct function_table functions;
	struct counter_sums counters; /* of each row with all below it */
	VEC(struct tree_row) rows;
	uint32_t depth_count;
	bool is_cut; /* by max_rows */
};

void call_tree_compute(const struct totals *totals, const struct tree_request *request,
		       struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

/* A few names from the tree's stacks that hold the text, in any letter case. */
string_vec call_tree_similar_names(const struct call_tree *tree, const char *text);
