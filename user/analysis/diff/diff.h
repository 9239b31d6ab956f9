/* Compares two selections function by function, and tests each change against sampling noise. */
#pragma once

#include "analysis/diff/diff_side.h"
#include "analysis/stacks/call_tree.h"

enum side {
	SIDE_BASE,
	SIDE_NEW,
	SIDE_COUNT,
};

struct change {
	double values[SIDE_COUNT]; /* Each side's weight, divided by that side's divisor. */
	uint64_t samples[SIDE_COUNT];
	bool is_beyond_noise;
};

struct diff_row {
	const char *symbol, *dso;
	enum frame_kind kind;
	struct change self, total;
	bool has_host_count;
	uint32_t hosts_changed;
	bool has_other_dsos; /* The row also holds the function of this name in other files. */
	uint32_t depth;	     /* Only after diff_follow_calls(). */
};

struct diff {
	const struct diff_side *sides;
	/* The stacks of both sides, with weights scaled so that the sides can be added. */
	struct totals joined;
	struct function_table functions;
	struct dict group_names; /* See diff_groups.h. */
	struct call_tree calls;	 /* See diff_follow_calls(). */
	struct change all;
	VEC(struct diff_row) rows; /* The largest change comes first. */
	/* The function that core/suspects.h chooses, if it grew beyond noise. Else its symbol is
	 * NULL. */
	struct diff_row suspect;
	size_t host_count; /* The number of hosts that diff_count_hosts() examined, or 0. */
};

/* All the samples of a side, or of one of its hosts, and the divisor for their weights. */
struct exposure {
	double divisor;
	struct amount all;
};

/*
 * Compares one function's amounts on the two sides. `trials` is the number of such comparisons that
 * the caller makes: the more there are, the stronger a change must be to count.
 */
struct change change_between(const struct exposure sides[SIDE_COUNT],
			     const struct amount amounts[SIDE_COUNT], size_t trials);

/* Compares two sides that diff_side_measure() has prepared. They must outlive the diff. */
void diff_compute(const struct diff_side sides[SIDE_COUNT], bool by_total, struct diff *diff);
void diff_free(struct diff *diff);

/* Returns the change in a row of a call tree that was computed from `diff->joined`. */
struct change diff_change_of(const struct diff *diff, const struct call_tree *tree,
			     const struct tree_row *row);

/*
 * Replaces the rows by the callers or the callees of a function, as a tree with parents first. They
 * have no self time, and a DSO only if the function was given with one.
 */
void diff_follow_calls(struct diff *diff, struct tree_request request);

static inline double change_size(const struct change *change)
{
	return change->values[SIDE_NEW] - change->values[SIDE_BASE];
}
