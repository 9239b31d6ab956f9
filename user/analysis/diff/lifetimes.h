/* Measures for how long a selection, and each host and replica in it, was running. */
#pragma once

#include "analysis/core/totals.h"

/* A replica is a pod. Outside pods it is a container or a virtual machine, or else a process. */
struct replica_lifetime {
	uint32_t host;
	struct time_span lifetime; /* From its first sample to its last. */
};

struct host_lifetime {
	struct amount amount;
	int64_t recorded_ns;
	struct time_span lifetime;
	double replica_ns;
};

struct lifetimes {
	/* If this is false, only the hosts' amounts and recorded times are known. */
	bool has_spans;
	struct dict replica_names, host_names, programs;
	VEC(struct replica_lifetime) replicas;
	VEC(struct host_lifetime) hosts;
	struct totals totals;
};

/* Reads the selection once more. Returns 0 or SOURCE_FAILED. Free the result either way. */
MUST_CHECK int lifetimes_compute(const struct totals_request *request, bool with_spans,
				 struct lifetimes *lifetimes);
void lifetimes_free(struct lifetimes *lifetimes);

/* These return nanoseconds of recorded time. A host with no selected sample has none. */
double lifetimes_of_selection(const struct lifetimes *lifetimes);
double lifetimes_of_host(const struct lifetimes *lifetimes, const struct host_lifetime *host);
