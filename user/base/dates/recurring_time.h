/* Chooses the day or the year of a time that was written without one. */
#pragma once

#include "base/dates/written_time.h"

/* The end of a range may lie this far in the future, and still mean today and not yesterday. */
#define NEAR_FUTURE HOUR

/*
 * Returns the latest moment of a recurring time that is not after `limit`, or -1 if there is none.
 * A yearly time may also fall later on the day of `limit`. For a time that happens once, it returns
 * that time's moment.
 */
int64_t written_time_latest(const struct written_time *time, int64_t limit);

/*
 * Chooses the moments of the two ends of a range so that they belong together. For example, after
 * "yesterday 23:50", "00:10" means 20 minutes later. Either end may be a time that was not given.
 */
void written_times_pair(struct written_time *since, struct written_time *until);
