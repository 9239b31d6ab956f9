/* Ranks the functions that slept on a lock, by the waits that the recorder samples. */
#pragma once

#include "analysis/stacks/ranking.h"

struct blocked_on_locks {
	struct totals totals;
	struct ranking ranking; /* It has only the rows of locks that have self time. */
	struct amount all;
};

/* Returns 0 or SOURCE_FAILED. Free the result either way. */
MUST_CHECK int blocked_on_locks_compute(const struct totals_request *request,
					struct blocked_on_locks *blocked);
void blocked_on_locks_free(struct blocked_on_locks *blocked);

/* Returns how many threads were waiting for that amount, on average over the recorded time. */
static inline double blocked_threads(const struct blocked_on_locks *blocked, struct amount amount)
{
	return share_of(amount.weight, coverage_time_in(&blocked->totals.coverage, ALL_TIME));
}
