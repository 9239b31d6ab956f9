/* Turns one minute's vitals into columns, and back. */
#pragma once

#include "base/cursor.h"
#include "model/vitals.h"
#include "store/format/format.h"

/* Sorts the points, and joins neighbours that say the same. The caller frees the buffers. */
void vitals_encode(int64_t minute, struct vitals *vitals, struct buf columns[COLUMN_COUNT]);

/* Adds the points to the set. False, with no point added, if anything fails to add up. */
bool vitals_decode(int64_t minute, struct cursor columns[COLUMN_COUNT], struct vitals *vitals);
