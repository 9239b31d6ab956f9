/* Chooses the day or the year of a time that was written without one. */
#pragma once

#include "base/dates/written_time.h"

/* The end of a range may lie this far ahead, and still mean today. */
#define NEAR_FUTURE HOUR

/* When the fields' date and time of day came first and last. They differ where clocks go back. */
bool written_time_moments(const struct written_time *time, struct tm fields, int64_t moments[2]);

/* The date and time of day at that moment, in the time's own zone. */
struct tm written_time_fields_at(const struct written_time *time, int64_t moment);

/* Its latest moment up to the limit, or for a date its latest day up to the limit's. Else -1. */
int64_t written_time_latest(const struct written_time *time, int64_t limit);

/* Moves a time that recurs so that it makes a range with the other. Either may be missing. */
void written_times_pair(struct written_time *since, struct written_time *until);
