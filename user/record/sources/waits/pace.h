/* Spaces the rounds so that all the work on waits keeps within its share of one CPU. */
#pragma once

#include "base/clock.h"

struct pace {
	double share;
	int64_t owed_ns; /* CPU time that no gap has made up for yet */
};

static inline void pace_charge(struct pace *pace, int64_t cpu_ns)
{
	pace->owed_ns += cpu_ns;
}

/*
 * Returns the time until the next round. `chance` is uniform from 0 to 1, and keeps the rounds out
 * of step with a program's own rhythm.
 */
int64_t pace_next_gap(struct pace *pace, double chance);
