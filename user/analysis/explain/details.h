/*
 * The second pass of `explain`. It reads the minutes around each episode in full, and finds which
 * processes and stacks grew, compared with a calm time beside the episode.
 */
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
	/* Both are keyed by the vital's subject. */
	struct shares sums[PHASE_COUNT], seconds[PHASE_COUNT];
};

/*
 * What is known about one episode. All weights are in cores. For a rule that counts samples, they
 * are the growth over the calm time. For other rules, they are all that ran.
 */
struct details {
	struct episode episode;
	size_t rule_number;
	struct time_span spans[PHASE_COUNT];
	double seconds[PHASE_COUNT];

	double cores;
	struct attribution attribution;
	struct shares stacks, entries, user_code;
	/* Each stack's kernel functions, or else its user functions, each followed by `;`. */
	struct shares paths;
	char *hot_function; /* The end of the hottest call path. */
	struct shares lock_callers[SPIN_KIND_COUNT];
	VEC(struct clue_reading) clues;
	bool is_scoped; /* Only part of the host was sampled, but the clues count all its tasks. */
};

typedef VEC(struct details) details_vec;

/* Chooses the two spans to compare. `all` is needed to keep the calm one clear of trouble. */
void details_init(struct details *details, const struct scan *scan, const struct episodes *all,
		  const struct episode *episode);
void details_free(struct details *details);

/* Fills in all the details, reading each minute once. Returns 0 or SOURCE_FAILED. */
MUST_CHECK int details_read(details_vec *all, const struct totals_request *request);

/* Returns the clue's rate or mean level in that phase, or NAN if it was not recorded then. */
double clue_reading_value(const struct clue_reading *reading, enum phase phase);
