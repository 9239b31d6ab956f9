/*
 * A time as a person wrote it, such as "03:12" or "Dec 25 03:12 CET", and the moment that it means.
 * A moment is a count of nanoseconds since the Unix epoch. time_parser.h fills in the struct.
 */
#pragma once

#include "base/clock.h"

/* A time without a date happens daily, and a date without a year happens yearly. */
enum recurrence {
	HAPPENS_ONCE,
	HAPPENS_DAILY,
	HAPPENS_YEARLY,
};

/* A zeroed struct stands for a time that was not given. */
struct written_time {
	bool was_given;
	int64_t moment; /* for a time that recurs, the parser chooses the latest up to `now` */
	int64_t now;	/* when the text was parsed */
	enum recurrence recurrence;

	/* The remaining members hold what the text says. */
	struct tm fields;
	int64_t fraction; /* of a second, in nanoseconds */
	long zone_offset; /* in seconds east of UTC */
	bool has_clock, has_zone;
	bool is_whole_day; /* Grafana's "now/d": as the end of a range, it means the day's end */
};

/*
 * Converts `fields`, a date and time of day in the zone of `time`, to the first and the last moment
 * at which the clocks showed it. The two differ only in the hour that repeats when clocks go back.
 * Returns false if the date is before 1970, or too late to count in nanoseconds.
 */
bool written_time_moments(const struct written_time *time, struct tm fields, int64_t moments[2]);

/* Converts a moment to a date and time of day in the zone of `time`. */
struct tm written_time_fields_at(const struct written_time *time, int64_t moment);
