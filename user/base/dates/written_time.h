/* Moments in the spellings that docs/reading.md lists. Many leave out their day or their year. */
#pragma once

#include "base/clock.h"

enum recurrence {
	HAPPENS_ONCE,
	HAPPENS_DAILY,
	HAPPENS_YEARLY,
};

/* All zeroes is a time that was not given. */
struct written_time {
	bool was_given;
	int64_t moment; /* of one that recurs, the latest */
	int64_t now;	/* when it was read */
	enum recurrence recurrence;

	/* What the text says. */
	struct tm fields;
	int64_t fraction;
	long zone_offset;
	bool has_clock, has_zone;
	bool is_whole_day; /* Grafana's "now/d", which as an end is the day's end */
};

/* Returns NULL, or what the text should have been. */
const char *written_time_parse(const char *typed, int64_t now, struct written_time *time);
