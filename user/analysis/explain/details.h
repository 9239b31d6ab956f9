/* The second reading: who and what grew in an episode, against the time beside it. */
#pragma once

#include "analysis/core/attribution.h"
#include "analysis/explain/episodes.h"

enum phase {
	DURING,
	BESIDE,
	PHASE_COUNT,
};

struct clue_reading {
	const struct clue *clue;
	struct shares sums[PHASE_COUNT], seconds[PHASE_COUNT]; /* by subject */
};

/* Weights are cores. Those of a rule of samples are what was added to the time beside it. */
struct details {
	struct episode episode;
	size_t rule_number;
	struct time_span spans[PHASE_COUNT];
	double seconds[PHASE_COUNT];

	double cores;
	struct attribution attribution;
	struct shares stacks, entries, user_code;
	struct shares
		paths; /* the stacks' kernel functions, or else their user ones, each ended by ; */
	char *hot_function;
	struct shares lock_callers[SPIN_KIND_COUNT];
	VEC(struct clue_reading) clues;
};

typedef VEC(struct details) details_vec;

void details_init(struct details *details, const struct scan *scan, const struct episodes *all,
		  const struct episode *episode);
void details_free(struct details *details);

/* Fills them all, and reads each minute once. */
MUST_CHECK int details_read(details_vec *all, const struct totals_request *request);

/* NAN if the vital was not read on that side. */
double clue_reading_value(const struct clue_reading *reading, enum phase phase);
