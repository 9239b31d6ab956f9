/* Stores a table's tracks. */
#pragma once

#include "base/cursor.h"
#include "model/tracks.h"

void tracks_encode(const struct tracks *tracks, struct buf *out);

/* Returns false if they are damaged, or reach past `seconds`. Free them either way. */
bool tracks_decode(struct cursor *from, uint32_t seconds, struct tracks *tracks);
