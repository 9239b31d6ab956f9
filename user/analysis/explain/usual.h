/*
 * Sets aside the episodes that come at the same time on most days, such as a nightly backup. The
 * days to compare with are the surveyed ones, and the week before as far as it is quick to read.
 */
#pragma once

#include "analysis/explain/survey.h"

struct usual_request {
	const struct totals_request *reading; /* Its time is the surveyed one. */
	const struct survey *survey;
	struct time_span asked;
	size_t limit; /* The programs of this many are looked up. */
};

/*
 * Removes the usual ones from the episodes, whose order stays. `usual` gets the strongest of each
 * signal, strongest first, but none that only repeats another. Returns 0 or SOURCE_FAILED.
 */
MUST_CHECK int usual_set_aside(const struct usual_request *request, episode_vec *episodes,
			       left_out_vec *usual);
