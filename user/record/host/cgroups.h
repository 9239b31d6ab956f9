/*
 * Finds this host's cgroup hierarchies, v1 and v2. A hierarchy is identified by its number in
 * /proc/self/cgroup, where 0 is v2.
 */
#pragma once

#include "base/mem.h"

enum cgroup_mode {
	CGROUP_NONE,
	CGROUP_V1,
	CGROUP_HYBRID, /* v1 and v2 are both mounted */
	CGROUP_V2,
};

/* Which versions are mounted. */
enum cgroup_mode cgroup_mode(void);

/* Returns the hierarchy that has the cpu controller, and so sets containers' CPU limits. */
uint32_t cgroup_cpu_hierarchy(void);

/*
 * A node of kind, k3d or minikube is itself a container, with PIDs of its own and a mount of its
 * own part of the hierarchy. If the recorder runs within such a node, this returns the ID of the
 * node's cgroup, and otherwise 0. Only the recorder's own mounts decide, so no other container can
 * pass for a node.
 */
uint64_t cgroup_of_node(uint32_t hierarchy);

/*
 * Returns how many levels `upper` lies above `lower`, or 0 if it is no ancestor. The paths are as
 * /proc shows them in a cgroup namespace, where "/.." is the cgroup above the namespace.
 */
unsigned cgroup_levels_above(const char *upper, const char *lower);

/* Where a controller's files are. */
struct cgroup_controller {
	char mount[PATH_MAX]; /* "" unless a mount shows all of the node's cgroups */
	bool is_v1;
};

/* Finds a controller, such as "memory", on its v1 hierarchy if it has one, and otherwise on v2. */
struct cgroup_controller cgroup_controller_find(const char *name);

struct cgroup_place {
	uint32_t hierarchy;
	uint64_t id;	     /* the inode of its folder, which is the ID that BPF sees */
	char path[PATH_MAX]; /* from the mount, starting with a slash */
};

/*
 * Finds a cgroup, given its folder in a cgroup file system or its path as /proc/PID/cgroup shows
 * it. Returns 0, or logs an error and returns -ENOENT.
 */
int cgroup_resolve(const char *path, struct cgroup_place *place);
