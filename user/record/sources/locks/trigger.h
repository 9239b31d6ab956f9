/* --locks=auto: decides from each drain's samples whether locks are to be traced. */
#pragma once

#include "base/clock.h"
#include "record/objects/kernel_names.h"

struct kernel_load {
	double system, spinning; /* in cores */
	int64_t measured_for;
};

struct kernel_load kernel_load_of(const struct drained_samples *samples, int64_t measured_for,
				  const struct kernel_names *names);

/* All zeroes is one that has seen nothing yet. */
struct lock_trigger {
	struct kernel_load usual;
	int64_t armed_until, resting_until;
};

/* Takes in one drain's load, and says whether tracing should start. */
bool lock_trigger_fires(struct lock_trigger *trigger, const struct lock_options *options,
			struct kernel_load load, int64_t now);

/* Drains come a little early or late, and the nearest one ends the tracing. */
static inline bool lock_trigger_has_expired(const struct lock_trigger *trigger, int64_t now)
{
	return now + 20 * MILLISECOND >= trigger->armed_until;
}
