/*
 * Finds what to divide each side of a diff by, so that sides of different lengths or sizes can be
 * compared. For example, with NORMALIZE_BY_REPLICA one canary is compared with the average old pod.
 */
#pragma once

#include "analysis/diff/lifetimes.h"

enum normalization {
	NORMALIZE_BY_TIME,
	NORMALIZE_BY_REPLICA,
	NORMALIZE_BY_SHARE,
	NORMALIZE_BY_HOST,
	NORMALIZATION_COUNT,
};

extern const char *const normalization_names[NORMALIZATION_COUNT];

struct diff_side {
	const struct totals_request *request;
	const struct totals *totals;
	enum normalization normalization;
	double divisor;		    /* The side's weights are divided by this. */
	struct lifetimes lifetimes; /* It is empty unless a divisor needed it. */
};

/*
 * Sets `divisor` and `lifetimes`. A side that has a filter of its own, such as one build, is
 * measured only over the time in which it ran. With `by_host`, each host's divisor is prepared too.
 * Returns 0 or SOURCE_FAILED.
 */
MUST_CHECK int diff_side_measure(struct diff_side *side, bool has_own_filter, bool by_host);
void diff_side_free(struct diff_side *side);

/* Returns the divisor for one of the hosts in `side->lifetimes`. */
double diff_side_host_divisor(const struct diff_side *side, const struct host_lifetime *host);
