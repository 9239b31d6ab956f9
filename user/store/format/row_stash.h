/*
 * Holds a profile's rows in about a fifth of their usual room, and gives them back stack by stack.
 * A minute of a host with 256 CPUs has over a million. A zeroed stash is empty.
 */
#pragma once

#include "model/profile.h"

struct row_stash {
	struct buf bytes;
	u64_vec last_of_stack; /* one more than the offset of its last row, or 0 */
	size_t counter_count;
};

/* Moves the profile's rows here. All must come from one profile, and have the same counters. */
void row_stash_take(struct row_stash *stash, struct profile *profile, size_t counter_count);

/* Replaces `rows` and `counters` with those of one stack, in no particular order. */
void row_stash_read(const struct row_stash *stash, uint32_t stack, row_vec *rows,
		    u64_vec *counters);

void row_stash_free(struct row_stash *stash);
