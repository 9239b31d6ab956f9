/*
 * Brings one day's blocks up to date. Each five minutes get a block when they are over. An hour's
 * block then takes the place of its twelve, and a day's is made from its hours', which stay.
 */
#pragma once

#include "model/time_span.h"

struct compaction {
	bool checks_parts; /* read each block whole, and not only its index */
	/* Retention is eating the time that holds this minute, so its blocks are not made again. */
	int64_t eaten_minute;
	bool spares_eaten_day; /* nor is its day's block made if it is missing */
	uint64_t blocks_made;
	bool has_lasting_damage;
};

/* `path` is that of the day's folder. Returns 0, or a negative errno after logging why. */
int compact_day(const char *path, int64_t start, struct compaction *compaction);
