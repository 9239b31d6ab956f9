/*
 * Writes samples as pprof's gzipped profile.proto. `export` reaches this through the table of
 * formats. The call here is for the shipper, which sends profiles without labels to Pyroscope.
 */
#pragma once

#include "analysis/core/totals.h"

struct stack_amount {
	uint32_t stack;
	struct amount amount;
};

/* A profile of CPU time with no labels. Each stack's root is its thread's name. */
struct plain_profile {
	const struct profile *profile;
	const struct stack_amount *stacks;
	size_t count;
	struct time_span span;
	uint64_t period;
};

/* Appends the gzipped profile. Returns its size before compression, or SIZE_MAX if too large. */
size_t pprof_pack_plain(const struct plain_profile *plain, struct buf *out);
