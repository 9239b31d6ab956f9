/* The CPU time that ordinary samples show was spent on locks, by the function that wanted one. */
#pragma once

#include "analysis/core/attribution.h"
#include "analysis/core/stack_traits.h"
#include "analysis/core/totals.h"

struct spin_group {
	enum spin_kind kind;
	const char *lock_caller; /* "" if the stack does not reach it */
	const char *likely_lock; /* or NULL */
	struct amount amount;
	struct shares entries, user_code;
	struct attribution attribution;
};

struct spinning {
	struct row_observer observer;
	struct stack_classifier classifier;
	struct dict keys;
	VEC(struct spin_group) groups;
	struct amount spun, by_kind[SPIN_KIND_COUNT];
};

/* Give its observer to totals_compute(), and then finish it, which puts the heaviest first. */
void spinning_init(struct spinning *spinning);
void spinning_finish(struct spinning *spinning);
void spinning_free(struct spinning *spinning);

/* How the stack's samples of that file's event were spent on a lock. */
enum spin_kind spin_kind_in(const struct metadata *metadata, struct stack_traits traits);
