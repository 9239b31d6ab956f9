/* Samples as pprof's gzipped profile.proto. */
#pragma once

#include "analysis/stacks/labelled.h"

/* False if it could not be compressed. */
bool pprof_write(const struct labelled_sums *sums, const struct totals *totals, const char *weight,
		 FILE *out);

struct stack_amount {
	uint32_t stack;
	struct amount amount;
};

/* CPU time with no labels. A thread's name is its stacks' root. */
struct plain_profile {
	const struct profile *profile;
	const struct stack_amount *stacks;
	size_t count;
	struct time_span span;
	uint64_t period;
};

/* Returns its size before compression. */
size_t pprof_pack_plain(const struct plain_profile *plain, struct buf *out);
