/* Finds the functions that ran far more in some short window than they do on average. */
#pragma once

#include "analysis/core/functions.h"
#include "analysis/core/totals.h"

struct burst {
	const char *symbol, *dso;
	enum frame_kind kind;
	struct time_span window;
	struct amount amount;	   /* It covers the window, and includes the function's callees. */
	double rate, usual_rate;   /* These are in weight per nanosecond. */
	double share, usual_share; /* These are shares of the whole selection. */
	double evidence;	   /* The logarithm of the likelihood ratio. */
};

struct bursts {
	struct function_table functions;
	VEC(struct burst) rows; /* The strongest comes first. */
	struct thinning_effects thinning;
};

/*
 * Reads the request a second time to find its bursts. `totals` must be from the first time. With a
 * `step` of 0 it looks at each second, and otherwise it may take sums of that length. Returns 0 or
 * SOURCE_FAILED. Free the result either way.
 */
MUST_CHECK int bursts_compute(const struct totals_request *request, const struct totals *totals,
			      int64_t step, struct bursts *bursts);
void bursts_free(struct bursts *bursts);
