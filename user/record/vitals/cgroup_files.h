/* Reads one cgroup's CPU and memory figures, whether each controller is on v1 or on v2. */
#pragma once

#include "record/host/cgroups.h"

struct cgroup_controllers {
	struct cgroup_controller usage; /* cpuacct on v1 */
	struct cgroup_controller cpu, memory;
};

/* Totals since the cgroup was made. */
struct cgroup_counts {
	bool has_usage; /* on v1, a cgroup can have a limit and be missing from cpuacct */
	uint64_t inode; /* tells it from an earlier cgroup of the same path */
	uint64_t usage_ns, periods, throttled_periods, throttled_ns;
};

#define LEVEL_UNKNOWN UINT64_MAX

/* Settings and sizes, as they are now. */
struct cgroup_levels {
	uint64_t limit;	      /* in millicores; 0 for none */
	uint64_t shares;      /* v1's cpu.shares, or 0 */
	uint64_t weight;      /* v2's cpu.weight, or 0 */
	uint64_t working_set; /* in bytes, or LEVEL_UNKNOWN */
};

/* The path starts at the root of the hierarchy. Returns false if the cgroup is gone. */
bool cgroup_read_counts(const struct cgroup_controllers *controllers, const char *path,
			struct cgroup_counts *counts);
struct cgroup_levels cgroup_read_levels(const struct cgroup_controllers *controllers,
					const char *path);

/* These return the CPU request, in millicores, that the kubelet turned into shares or a weight. */
uint64_t request_of_shares(uint64_t shares);
uint64_t request_of_weight(uint64_t weight);
