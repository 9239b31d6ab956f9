/* Which rules count a stack's samples. */
#pragma once

#include "analysis/core/anatomy.h"
#include "analysis/core/row_filter.h"
#include "analysis/explain/rules.h"

struct match {
	uint32_t rules; /* bits */
	struct anatomy anatomy;
	bool is_own; /* flamelog's, whose indexing would be every new recording's first finding */
};

/* All zeroes is a new one. It serves one profile. */
struct matcher {
	struct anatomist anatomist;
	u64_vec of_frame, of_stack; /* bits of rules, and flags above those */
};

struct match matcher_match(struct matcher *matcher, const struct profile *profile, uint32_t stack);
void matcher_free(struct matcher *matcher);

static inline bool match_has(struct match match, const struct rule *rule)
{
	return match.rules >> (rule - rules) & 1;
}
