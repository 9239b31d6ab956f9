/* The names of blocks, which store/blocks/block.h describes. A name says which time it covers. */
#pragma once

#include "base/clock.h"
#include "model/time_span.h"

/* A block covers one of these, or an hour, or a day. */
#define SHORTEST_BLOCK (5 * MINUTE)
#define BLOCK_DRAFT_NAME ".block-draft"

/*
 * Returns a name such as 20261225T030000Z-60m.block, or 20261225T030000Z-60m.thinned.block. A
 * thinned block stands in for minutes that may be gone, so it cannot be made again.
 */
struct short_text block_name(struct time_span span, bool is_thinned);

/* Returns false if that is not exactly a block's name. */
bool block_name_parse(const char *name, struct time_span *span, bool *is_thinned);
