/*
 * Converts between a rollup's chunks and bytes. A rollup is only a cache, and one of another
 * ROLLUP_VERSION is never read. So the layout is chosen for speed, and is free to change.
 */
#pragma once

#include "store/archive/chunk.h"

/* Raise this whenever the layout changes, or the same files would give different sums. */
#define ROLLUP_VERSION 3

/*
 * Appends the chunks to `out`. Their rows must have no CPU or site, and their vitals only steal
 * time.
 */
void rollup_encode(const chunk_vec *chunks, struct buf *out);

/* Returns false if the bytes are damaged. Free the chunks either way. */
bool rollup_decode(struct cursor bytes, chunk_vec *chunks);
