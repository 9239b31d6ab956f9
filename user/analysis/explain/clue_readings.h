/* Averages the vitals that a rule shows as evidence, during an episode and beside it. */
#pragma once

#include "analysis/core/shares.h"
#include "analysis/explain/compared_times.h"

struct clue_reading {
	const struct clue *clue;
	/* Both are keyed by the vital's subject. */
	struct shares sums[PHASE_COUNT], seconds[PHASE_COUNT];
};

typedef VEC(struct clue_reading) clue_readings;

/* Returns an empty reading for each of the rule's clues. */
clue_readings clue_readings_of(const struct rule *rule);
void clue_readings_free(clue_readings *readings);

/* Adds one file's vitals. `window` is the episode's, and `vital_of` is from vitals_identify(). */
void clue_readings_add(clue_readings *readings, const struct compared_times *times,
		       struct time_span window, const struct vitals *vitals, u32_vec *vital_of);

/* Returns the clue's rate or mean level in that phase, or NAN if it was not recorded then. */
double clue_reading_value(const struct clue_reading *reading, enum phase phase);

/* Returns whether a clue rose enough for its `if_higher` sentence to be shown. */
bool clue_reading_has_risen(const struct clue_reading *reading);
