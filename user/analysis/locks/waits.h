/* Sums the lock waits that `record --locks` traced, by lock, by caller or by stack. */
#pragma once

#include "analysis/core/attribution.h"
#include "analysis/core/stack_traits.h"
#include "analysis/core/totals.h"

enum wait_grouping {
	WAITS_BY_CALLER,
	WAITS_BY_LOCK,
	WAITS_BY_STACK,
	WAIT_GROUPING_COUNT,
};

extern const char *const wait_grouping_names[WAIT_GROUPING_COUNT];

/* One bucket of a histogram of wait times. There are two buckets for each power of two. */
struct length_class {
	uint64_t waits, total_ns;
};

struct wait_group {
	char *type, *name; /* The name is "" if it is unknown. */
	uint64_t waits, traced, total_ns, longest_ns;
	VEC(struct length_class) lengths;
	struct shares locks; /* They are keyed by the lock's number. */
	struct shares callers, entries;
	struct shares stacks; /* They are folded, and have only kernel frames. */
	struct attribution attribution;
};

struct waits {
	enum wait_grouping by;
	struct totals totals;
	struct stack_classifier classifier;
	struct dict keys;
	VEC(struct wait_group) groups; /* The longest total wait comes first. */
};

/*
 * Reads the selection's waits. `samples` are the totals of the same selection, which show whether
 * any were traced. Returns 0 or SOURCE_FAILED. Free the result either way.
 */
MUST_CHECK int waits_compute(const struct totals_request *request, const struct totals *samples,
			     enum wait_grouping by, struct waits *waits);
void waits_free(struct waits *waits);

static inline bool waits_were_traced(const struct waits *waits)
{
	return coverage_has_time(&waits->totals.coverage);
}

/* Estimates a quantile in nanoseconds, as the mean of the histogram bucket that holds it. */
uint64_t wait_group_quantile(const struct wait_group *group, double quantile);
