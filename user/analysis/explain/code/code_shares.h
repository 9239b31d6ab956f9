/*
 * Splits an episode's CPU time by the code that ran. The episodes that are read together share a
 * table of their stacks, in which a frame is a number. Only the stacks that are shown become text.
 */
#pragma once

#include "analysis/core/shares.h"
#include "analysis/core/suspects.h"
#include "analysis/explain/scan/matcher.h"
#include "base/io.h"

#define STACKS_KEPT 10
#define FRAMES_OF_AN_END 4

/* A function that core/suspects.h has chosen, and the path that ends in it. It may be zeroed. */
struct named_code {
	const char *name;
	name_vec path;
	enum code_role role;
	double before, after;
};

struct code_shares {
	/* Both have only the heaviest. An end is a stack's last frames, after `;` if it has more.
	 */
	struct shares stacks, ends;
	struct shares entries, user_code, threads;
	struct shares user_leaves; /* Only those that have a name. */
	double of_rule[MAX_RULES];
	struct shares lock_callers[SPIN_KIND_COUNT];
	char *hot_function; /* The end of the hottest call path. */
	struct named_code suspect;
	struct named_code own_part;	     /* See suspects_choose_own_part(). */
	struct named_code forker;	     /* The suspect among the stacks that fork. */
	double before, after, growth, shift; /* These are as core/suspects.h has them. */
	double lost_share;		     /* The most that one function's share has shrunk. */
};

void code_shares_free(struct code_shares *code);

/* A zeroed table is empty. It outlives the profiles that its stacks come from. */
struct code_table {
	struct dict names, lists, records;
	/* These hold numbers of the table, plus one, by those of the current profile. */
	u32_vec text_of_frame, function_of_frame, record_of_stack;
	u32_vec role_of_name;
	u32_vec scratch;
};

/* Weights by the numbers of a table's records. */
typedef VEC(double) code_weights;

/* Returns the number of the stack's record. The matcher must be that of the profile. */
uint32_t code_table_add(struct code_table *table, struct matcher *matcher,
			const struct profile *profile, uint32_t stack);

/* Call it before stacks are added from another profile. */
void code_table_leave_profile(struct code_table *table);
void code_table_free(struct code_table *table);

/* Fills in zeroed shares with the growth from one set of weights to the other. */
void code_shares_compute(const struct code_table *table, code_weights *before, code_weights *after,
			 struct code_shares *code);
