/* Adds a minute's rows and vitals to each table of a piece. */
#pragma once

#include "analysis/explain/scan/matcher.h"
#include "compact/piece_sums.h"

struct stack_summary {
	uint32_t coarse; /* the coarse stack, plus one */
	bool spins;
};

/* What is known about the stacks of one profile. It starts as all zeroes. */
struct stack_summaries {
	struct matcher matcher;
	u32_vec verdicts;
	VEC(struct stack_summary) of_stack;
};

void stack_summaries_free(struct stack_summaries *summaries);

/* The profile holds the minute. It gains the names that the sums need, and must outlive them. */
void piece_sums_add_minute(struct piece_sums *sums, const struct metadata *metadata,
			   struct profile *profile, struct stack_summaries *summaries);
