/* Fills a timeline from a vital. */
#pragma once

#include "analysis/core/vital_totals.h"
#include "analysis/time/timeline.h"

/* Fills it with the `limit` highest series whose subjects match the glob, which may be NULL. */
void timeline_of_vital(struct timeline *timeline, const struct vital_totals *totals,
		       const char *subjects, size_t limit);
