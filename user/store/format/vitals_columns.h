/* Converts between the vitals of a minute or a block and the columns in which they are stored. */
#pragma once

#include "base/cursor.h"
#include "model/vitals.h"
#include "store/format/format.h"

/*
 * Fills `columns`, which the caller frees. As a side effect it sorts the points, and merges
 * neighbouring points that say the same.
 */
void vitals_encode(int64_t start, struct vitals *vitals, struct buf columns[COLUMN_COUNT]);

/* Chooses series by their subjects, which have not been escaped yet. */
struct subject_filter {
	bool (*wants)(const void *context, const char *subject);
	const void *context;
};

/*
 * Adds the stored points to `vitals`, or only those that pass the filter if it is not NULL. Returns
 * false, and adds no point, if the input is damaged.
 */
bool vitals_decode(struct time_span within, struct cursor columns[COLUMN_COUNT],
		   const struct subject_filter *filter, struct vitals *vitals);
