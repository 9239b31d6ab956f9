/* Turns a profile into folded text and the columns that go with it, and back. */
#pragma once

#include "base/cursor.h"
#include "model/profile.h"
#include "store/format/format.h"

/* Sorts the rows and joins those with equal keys. The caller frees the buffers. */
void columns_encode(const struct metadata *metadata, struct profile *profile, struct buf *text,
		    struct buf columns[COLUMN_COUNT]);

/* Adds the rows to the profile. False, with no row added, if anything fails to add up. */
bool columns_decode(const struct metadata *metadata, struct cursor text,
		    struct cursor columns[COLUMN_COUNT], struct profile *profile);
