/* Fills a timeline from a vital. */
#pragma once

#include "analysis/core/vital_totals.h"
#include "analysis/time/timeline.h"

/* Fills it with the `limit` highest series whose subjects match the glob, which may be NULL. */
void timeline_of_vital(struct timeline *timeline, const struct vital_totals *totals,
		       const char *subjects, size_t limit);

/* Returns the grouping that gives one series for each of the things that the vital measures. */
enum grouping timeline_vital_grouping(enum vital vital, bool splits_cpus);
