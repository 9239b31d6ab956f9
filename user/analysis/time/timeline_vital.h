/* Fills a timeline with one vital, such as steal time. */
#pragma once

#include "analysis/core/vital_totals.h"
#include "analysis/time/timeline.h"

/* Adds the `limit` highest series whose subjects match the glob. NULL matches all of them. */
void timeline_of_vital(struct timeline *timeline, const struct vital_totals *totals,
		       const char *subjects, size_t limit);

/* Returns the grouping that gives one series for each of the things that the vital measures. */
enum grouping timeline_vital_grouping(enum vital vital, bool splits_cpus);
