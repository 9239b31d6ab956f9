/* Follows the cgroups of a recording: those that samples meet, and those that a search finds. */
#pragma once

#include "record/vitals/cgroup_files.h"
#include "record/vitals/identities.h"

struct cgroup_watch {
	struct identities *identities;
	struct vitals *out;
	struct cgroup_controllers controllers;
	const char *search_from; /* NULL to follow only those that are met */
	struct idmap watched;
};

/* All times here are on the monotonic clock, which `wall_offset` turns into the points' own. */
struct reading_time {
	int64_t at, wall_offset;
};

enum cgroup_round {
	ROUND_NEWCOMERS, /* a short-lived container would be gone by the next full round */
	ROUND_ALL,
	ROUND_SEARCH, /* also looks for cgroups, and at the levels of those that are idle */
};

void cgroup_watch_start(struct cgroup_watch *watch);
void cgroup_watch_free(struct cgroup_watch *watch);

/* Follows the cgroup and those above it from now on. */
void cgroup_watch_meet(struct cgroup_watch *watch, const char *path);

void cgroup_watch_read(struct cgroup_watch *watch, enum cgroup_round round,
		       struct reading_time time);
