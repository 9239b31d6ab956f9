/* Finds what else changed for a finding's service at about its time, and what limit it had. */
#pragma once

#include "analysis/explain/details.h"

enum circumstance_kind {
	CIRCUMSTANCE_RESTART,
	CIRCUMSTANCE_NEW_BUILD,
	CIRCUMSTANCE_NEW_POD,
	CIRCUMSTANCE_LIMIT,
	CIRCUMSTANCE_OOM_KILL,
	CIRCUMSTANCE_KIND_COUNT,
};

struct circumstance {
	enum circumstance_kind kind;
	int64_t time;
	/* A program, a pod or a cgroup, and its PID, build ID or limit. Any may be NULL. */
	char *name, *before, *after;
};

struct circumstances {
	VEC(struct circumstance) list; /* It is in order of time. */
	/* These are of the cgroup that a finding is about, during it. They are 0 if not known. */
	double limit_cores, periods, throttled_periods;
};

/* Returns 0 or SOURCE_FAILED. Free the result either way. */
MUST_CHECK int circumstances_find(const struct totals_request *request,
				  const struct details *details, struct circumstances *found);
void circumstances_free(struct circumstances *found);
