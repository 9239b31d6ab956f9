/* What each side of a diff is divided by, as a whole and on each of its hosts. */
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
	double divisor;		    /* of its weights */
	struct lifetimes lifetimes; /* empty unless the divisor or the hosts needed them */
};

/*
 * Fills in the last two fields. A side with a filter of its own may have been there for only a
 * part of its time. With `by_host`, the hosts' divisors are known too.
 */
MUST_CHECK int diff_side_measure(struct diff_side *side, bool has_own_filter, bool by_host);
void diff_side_free(struct diff_side *side);

double diff_side_host_divisor(const struct diff_side *side, const struct host_lifetime *host);
