/*
 * Makes one block in the folder `day`, in place of any older one. Both calls return 0 or a negative
 * errno. If the stacks are too many to hold in memory, the block only lists its files.
 */
#pragma once

#include "store/blocks/block.h"

/* Sums these finished files, which lie in the span. It warns of one that is damaged. */
int build_from_minutes(const char *day, struct time_span span, const struct archive_file *files,
		       size_t count);

/*
 * Sums these shorter blocks, which are in order. The new block also gets a copy of each one's sum.
 * It marks the minutes that touch the `notable` times.
 */
int build_from_blocks(const char *day, struct time_span span, const struct block *blocks,
		      size_t count, const time_span_vec *notable);
