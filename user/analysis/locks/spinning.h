/* Sums the CPU time that ordinary samples show was spent on locks, by the lock's caller. */
#pragma once

#include "analysis/core/attribution.h"
#include "analysis/core/stack_traits.h"
#include "analysis/core/totals.h"

struct spin_group {
	enum spin_kind kind;
	const char *lock_caller; /* It is "" if the stack does not reach the caller. */
	enum frame_kind caller_kind;
	const char *likely_lock; /* NULL if there is no guess. */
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
	/* Whether some samples come from kernels that can trace lock waits, and from others. */
	bool has_traceable, has_untraceable;
};

/* Call this, pass the observer to totals_compute(), and then call spinning_finish(). */
void spinning_init(struct spinning *spinning);

/* Names the groups, and puts the heaviest first. */
void spinning_finish(struct spinning *spinning);
void spinning_free(struct spinning *spinning);

/* Returns the kind of lock time that a stack stands for, given the event that sampled it. */
enum spin_kind spin_kind_in(const struct metadata *metadata, struct stack_traits traits);
