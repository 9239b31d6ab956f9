/* Decides which rules count the samples of a stack, and remembers that for each stack. */
#pragma once

#include "analysis/core/row_filter.h"
#include "analysis/core/stack_traits.h"
#include "analysis/explain/rules/table.h"

struct match {
	uint64_t rules; /* Bit N is set if rules[N] counts the stack. */
	struct stack_traits traits;
	/*
	 * The stack is flamelog's own. No rule counts it, because indexing the host's programs
	 * would be the first finding of every new recording.
	 */
	bool is_own;
};

/* A zeroed matcher is ready for use. It must be used with one profile only. */
struct matcher {
	struct stack_classifier classifier;
	u64_vec of_kernel_frame, of_user_frame, of_stack;
};

/* Returns the rules that count the stack with that number, along with the stack's traits. */
struct match matcher_match(struct matcher *matcher, const struct profile *profile, uint32_t stack);
void matcher_free(struct matcher *matcher);

static inline bool match_has(struct match match, size_t rule_number)
{
	return match.rules >> rule_number & 1;
}
