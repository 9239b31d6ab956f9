/* Finds the functions that ran far more in some short window than they do on average. */
#pragma once

#include "analysis/core/functions.h"
#include "analysis/core/totals.h"

struct burst {
	const char *symbol, *dso;
	enum frame_kind kind;
	struct time_span window;
	struct amount amount;	   /* in the window, with what the function calls */
	double rate, usual_rate;   /* of weight in a nanosecond */
	double share, usual_share; /* of the selection */
	double evidence;	   /* the log of the likelihood ratio */
};

struct bursts {
	struct function_table functions;
	VEC(struct burst) rows; /* the strongest first */
};

/* `totals` are those of the request, which is read a second time. */
MUST_CHECK int bursts_compute(const struct totals_request *request, const struct totals *totals,
			      struct bursts *bursts);
void bursts_free(struct bursts *bursts);
