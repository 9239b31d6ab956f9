/*
 * Converts between a profile's rows and their stored form: folded text with one line for each
 * stack, and binary columns with the detail behind each line.
 */
#pragma once

#include "base/cursor.h"
#include "model/profile.h"
#include "store/format/format.h"

/*
 * Fills `text` and `columns`, which the caller frees. As a side effect it sorts the profile's rows,
 * and merges those that differ only in their amounts.
 */
void columns_encode(const struct metadata *metadata, struct profile *profile, struct buf *text,
		    struct buf columns[COLUMN_COUNT]);

/* Adds the stored rows to the profile. Returns false, and adds no row, if the input is damaged. */
bool columns_decode(const struct metadata *metadata, struct cursor text,
		    struct cursor columns[COLUMN_COUNT], unsigned sections,
		    struct profile *profile);
