/*
 * Thinning frees space without losing history, by deleting what a block has summed. The block first
 * gets its thinned name, from which readers and the compactor know that it is the only copy.
 */
#pragma once

#include "store/retention/day_listing.h"

/* What goes, in the order in which it does. */
enum thinning_step {
	THIN_MINUTES, /* but for the notable ones */
	THIN_HOURS,   /* their blocks, which leaves the day's */
	THIN_NOTABLE_MINUTES,
	THINNING_STEP_COUNT,
};

struct thinning {
	int archive;
	uint64_t wanted_bytes; /* it falls as space is freed */
	bool waits_for_readers;
	bool was_held_up; /* by a reader or the compactor, so there may be more to free later */
	uint64_t files_deleted;
	struct time_span thinned;
};

/* Takes the step in the day that begins at `start`, up to the time `until` or till enough is freed.
 */
void thin_day(struct thinning *thinning, int64_t start, enum thinning_step step, int64_t until);
