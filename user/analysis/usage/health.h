/* How the newest recording is doing, and what it has lately seen of each pod. */
#pragma once

#include "analysis/core/stack_traits.h"
#include "analysis/core/totals.h"
#include "model/work.h"

#define MAX_PODS_IN_HEALTH 100

struct pod_use {
	const char *namespace, *name; /* both "" for all those past the limit */
	uint64_t cpu_ns, spin_ns;
};

struct health {
	struct metadata newest; /* without a slice if there is no recording */
	int64_t last_drain;
	/* What follows is of the last drain's minute and the one before, unless that is long ago.
	 */
	int64_t recorded_ns; /* 0 if it is */
	struct totals totals;
	uint64_t work_ns[WORK_KIND_COUNT], spin_ns;
	VEC(struct pod_use) pods; /* the busiest first */
	struct dict pod_names;
};

MUST_CHECK int health_compute(const struct selection *selection, struct health *health);
void health_free(struct health *health);
