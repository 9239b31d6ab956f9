/* The list of all the rules that `explain` applies. rule.h says how to add one. */
#pragma once

#include "analysis/explain/rules/rule.h"

/* The matcher keeps a set of rules and two flags in 64 bits. */
#define MAX_RULES 62

/* The rules in order of precedence. */
extern const struct rule *const rules[];
extern const size_t rule_count;

/* Returns the index of a rule in `rules`. The rule must be in the table. */
size_t rule_number(const struct rule *rule);

/* Returns the first rule that has a signal of that kind. */
const struct rule *rule_with_signal(enum signal_kind signal);
