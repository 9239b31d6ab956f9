/* Collects the figures for /metrics: how the newest recording is doing, and each pod's CPU use. */
#pragma once

#include "analysis/core/services.h"
#include "analysis/core/stack_traits.h"
#include "analysis/core/totals.h"
#include "model/work.h"

#define MAX_PODS_IN_HEALTH 100

struct pod_use {
	/* Both are "" in the entry that sums the pods past the limit. */
	const char *namespace, *name;
	uint64_t cpu_ns, spin_ns;
};

#define MAX_SERVICES_IN_HEALTH 100

struct service_use {
	const char *name; /* It is "" in the entry that sums the services past the limit. */
	uint64_t cpu_ns, blocked_ns, throttled_ns;
};

struct health {
	struct metadata newest; /* Its `slice_ns` is 0 if there is no recording. */
	int64_t last_drain;
	/* The rest covers the minute of the last drain, and the minute before it. */
	/* It is 0, and the rest is empty, if the last drain was long ago. */
	int64_t recorded_ns, waits_recorded_ns;
	struct totals totals;
	uint64_t work_ns[WORK_KIND_COUNT], spin_ns;
	VEC(struct pod_use) pods; /* The busiest comes first. */
	struct dict pod_names;
	VEC(struct service_use) services; /* The one that ran or waited most comes first. */
	struct service_table service_names;
};

/*
 * Reads the selection's source, and ignores its time and filters. Returns 0 or SOURCE_FAILED. Free
 * the result either way.
 */
MUST_CHECK int health_compute(const struct selection *selection, struct health *health);
void health_free(struct health *health);
