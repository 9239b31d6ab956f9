/* Explains the last moments of a recording that is still growing, for alerts. */
#pragma once

#include "analysis/explain/explanation.h"

/* A finding that has ended within this time is still among the recent ones. */
#define RECENT_TIME (30 * SECOND)

struct recent {
	struct explanation explanation;
	struct totals totals;
};

/* Sets `end` to where the recording ends, or to 0 if that is not about now. Returns 0 or
 * SOURCE_FAILED. */
MUST_CHECK int recent_find_end(const struct selection *selection, int64_t *end);

/*
 * The selection's time is ignored. `asked` is kept out of the baseline. Returns 0 or SOURCE_FAILED.
 * Free the result either way, and do not move it.
 */
MUST_CHECK int recent_compute(const struct selection *selection, struct explanation_request request,
			      struct recent *recent);
void recent_free(struct recent *recent);
