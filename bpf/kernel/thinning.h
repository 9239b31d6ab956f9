/*
 * Software events and tracepoints run a program at every hit, so it picks the
 * samples itself. A hit is taken with a chance of 1 in `stride`, and weighs that
 * much. The stride follows only earlier hits, so the weights' sum is unbiased.
 */
#pragma once

#include "bpf/kernel/common.h"

#define NS_PER_SECOND 1000000000ULL

/* Returns the hit's weight, or 0 if it is skipped. About `budget` hits a second are taken. */
static __always_inline __u64 thin(struct thinning *thinning, __u64 budget, __u64 second)
{
	if (second != thinning->second) {
		thinning->stride =
			1 + (second == thinning->second + 1 ? thinning->hits / budget : 0);
		thinning->second = second;
		thinning->hits = thinning->taken = 0;
	}
	thinning->hits++;

	__u64 stride = thinning->stride;

	if (stride > 1 && (bpf_get_prandom_u32() * stride) >> 32)
		return 0;
	/* A burst halves the chance for each further quarter of the budget. */
	if (++thinning->taken > budget) {
		thinning->stride *= 2;
		thinning->taken -= budget / 4 + 1;
	}
	return stride;
}
