/*
 * A rollup's bytes. They are a cache that only this release reads, so they are
 * laid out for speed: stacks are frame numbers, and share their starts.
 */
#pragma once

#include "store/archive/chunk.h"

/* Raise it when the bytes, or what a rollup sums, change. */
#define ROLLUP_VERSION 3

/* The parts' rows must have no CPU or site, and their vitals only steal time. */
void rollup_encode(const chunk_vec *chunks, struct buf *out);

/* Free the parts either way. */
bool rollup_decode(struct cursor bytes, chunk_vec *chunks);
