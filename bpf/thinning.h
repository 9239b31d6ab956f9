/*
 * Software events and tracepoints run the program at every hit, so it picks the
 * samples itself. A hit is taken with a chance of 1 in `stride`, and weighs that
 * much. The stride follows only earlier hits, so the weights' sum is unbiased.
 */
#pragma once

#include "bpf/maps.h"

#define NS_PER_SECOND 1000000000ULL

struct thinning {
	__u64 countdown;
	__u64 second, hits, taken;
	__u64 stride;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, MAX_EVENTS);
	__type(key, __u32);
	__type(value, struct thinning);
} thinnings SEC(".maps");

/* Returns the hit's weight, or 0 if it is no sample. */
static __always_inline __u64 thin(__u32 number, __u64 now)
{
	const volatile struct event_config *event = &config.events[number % MAX_EVENTS];
	struct thinning *thinning = bpf_map_lookup_elem(&thinnings, &number);
	__u64 second = now / NS_PER_SECOND, budget = event->budget;

	if (!thinning || ++thinning->countdown < event->period)
		return 0;
	thinning->countdown = 0;
	if (second != thinning->second) {
		thinning->stride =
			1 + (second == thinning->second + 1 ? thinning->hits / budget : 0);
		thinning->second = second;
		thinning->hits = thinning->taken = 0;
	}
	thinning->hits++;

	__u64 stride = thinning->stride;

	if (stride > 1 && bpf_get_prandom_u32() % stride)
		return 0;
	/* A burst halves the chance for each further quarter of the budget. */
	if (++thinning->taken > budget) {
		thinning->stride *= 2;
		thinning->taken -= budget / 4 + 1;
	}
	return stride * event->period;
}
