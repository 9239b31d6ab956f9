/*
 * Decides when --locks=auto starts tracing. It learns the usual CPU time in the kernel from each
 * drain's samples, and fires when that time, or the part of it spent spinning, jumps.
 */
#pragma once

#include "base/clock.h"
#include "record/kernel/sampler.h"
#include "record/objects/kernel_names.h"

/* The CPU time in the kernel, in cores, over a length of time. */
struct kernel_load {
	double system;
	double spinning; /* the part of `system` that is spent spinning on locks */
	int64_t measured_for;
};

/* Works the load out from the first event's samples, which must be of a clock. */
struct kernel_load kernel_load_of(const struct drained_samples *samples, int64_t measured_for,
				  const struct kernel_names *names);

/* All zeroes is a trigger that has seen nothing yet. Its times are on the monotonic clock. */
struct lock_trigger {
	struct kernel_load usual;
	int64_t armed_until, resting_until;
};

/* Learns from one drain's load. If tracing should start now, it logs why and returns true. */
bool lock_trigger_fires(struct lock_trigger *trigger, const struct lock_options *options,
			struct kernel_load load, int64_t now);

/* Whether tracing should stop. The margin lets a drain that comes a little early stop it. */
static inline bool lock_trigger_has_expired(const struct lock_trigger *trigger, int64_t now)
{
	return now + 20 * MILLISECOND >= trigger->armed_until;
}
