/*
 * Records the vitals of cgroups: their CPU usage, limits, throttling and memory. It watches those
 * in which samples were taken, and those that it finds by searching the hierarchy.
 */
#pragma once

#include "record/vitals/cgroup_files.h"
#include "record/vitals/identities.h"

/* The caller sets `identities`, `out` and `search_from`, and leaves the rest zero. */
struct cgroup_watch {
	struct identities *identities;
	struct vitals *out;
	struct cgroup_controllers controllers;
	const char *search_from; /* the cgroup to search below, or NULL not to search */
	struct idmap watched;	 /* by the hash of the path */
};

/* `at` is on the monotonic clock. Adding `wall_offset` gives the wall-clock time of the points. */
struct reading_time {
	int64_t at, wall_offset;
};

/* Which cgroups one reading covers. */
enum cgroup_round {
	ROUND_NEW, /* only new ones, since a short-lived container may not last until ROUND_ALL */
	ROUND_ALL,
	ROUND_SEARCH, /* all, with the levels of idle ones too, and then a search for more */
};

/* Finds the controllers' mounts. Call it before the first reading. */
void cgroup_watch_start(struct cgroup_watch *watch);
void cgroup_watch_free(struct cgroup_watch *watch);

/* Watches the cgroup and those above it from now on, as far as there is room. */
void cgroup_watch_meet(struct cgroup_watch *watch, const char *path);

/* Adds points for the time since each cgroup's last reading, and forgets those that are gone. */
void cgroup_watch_read(struct cgroup_watch *watch, enum cgroup_round round,
		       struct reading_time time);
