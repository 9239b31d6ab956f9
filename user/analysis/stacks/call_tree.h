/*
 * Merges stacks into a call tree, for reports and flame graphs. The tree is read as rows in
 * depth-first order, with call_tree_each().
 */
#pragma once

#include "analysis/core/functions.h"
#include "analysis/core/totals.h"

struct tree_request {
	/*
	 * The name, glob or ID of the function at the root, or NULL for the whole tree. A recursive
	 * stack counts once for the root, and once for each different function next to it.
	 */
	const char *function;
	/* Children are callers. Without a function, the tree starts at the leaves. */
	bool towards_callers;
	/* See struct function_table. An ID with a DSO overrides both, to be found. */
	bool by_dso, joins_unnamed;
	bool by_name;	     /* Sort siblings by name instead of by weight. */
	double min_share;    /* Omit rows below this share of the tree's total. */
	size_t max_rows;     /* Keep only this many of the heaviest rows, or all for 0. */
	uint32_t max_levels; /* 0 means no limit. */
};

/* How much of a weight is not running. */
struct waited {
	uint64_t blocked, idle;
};

struct tree_row {
	const char *name;
	const char *dso; /* NULL unless the tree tells files apart. */
	enum frame_kind kind;
	uint32_t depth;
	struct amount self, total;
	uint64_t offset; /* The weight to its left in a flame graph. */
	uint32_t number; /* The row's number in the tree's counters. */
	uint32_t function;
	uint32_t run, step;   /* The position from which call_tree_next() goes on. */
	struct waited waited; /* Of its total. Only a tree of wall time has it. */
};

/*
 * A chain of frames without a branch, which all have the same figures. It is stored once, which
 * keeps deep stacks cheap.
 */
struct tree_run {
	struct tree_row first;
	/* They point into the profile, and run backwards in a tree of callers. */
	const uint32_t *further_frames;
	uint32_t further_count;
};

struct call_tree {
	struct function_table functions;
	struct counter_sums counters; /* A row's cell includes all the rows below it. */
	VEC(struct tree_run) runs;
	size_t row_count;
	uint32_t depth_count;
	bool towards_callers;
	bool is_cut; /* `max_rows` left some rows out. */
};

/* Builds the tree. It points into the totals, which must outlive it. */
void call_tree_compute(const struct totals *totals, const struct tree_request *request,
		       struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

/* Advances `row`, or sets a zeroed one to the first row. Returns false after the last. */
bool call_tree_next(const struct call_tree *tree, struct tree_row *row);

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name to declare */
#define call_tree_each(row, tree) \
	for (struct tree_row *row = &(struct tree_row){}; call_tree_next(tree, row);)
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * Returns a few function names that contain the text in any letter case, to suggest after a typing
 * mistake. The caller frees the array.
 */
string_vec call_tree_similar_names(const struct call_tree *tree, const char *text);
