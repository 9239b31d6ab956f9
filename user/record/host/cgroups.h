/* Cgroup hierarchies, v1 and v2. A hierarchy is known by its number in /proc/self/cgroup. */
#pragma once

#include "base/mem.h"

enum cgroup_mode {
	CGROUP_NONE,
	CGROUP_V1,
	CGROUP_HYBRID,
	CGROUP_V2,
};

enum cgroup_mode cgroup_mode(void);

/* The hierarchy that has the cpu controller, which is the one that containers are limited by. */
uint32_t cgroup_cpu_hierarchy(void);

/* Where a controller's files are. */
struct cgroup_controller {
	char mount[PATH_MAX]; /* "" unless the whole hierarchy can be seen */
	bool is_v1;
};

/* On its v1 hierarchy if it has one, else on v2. */
struct cgroup_controller cgroup_controller_find(const char *name);

struct cgroup_place {
	uint32_t hierarchy;
	uint64_t id;
	char path[PATH_MAX]; /* below the mount */
};

/* Takes a folder in a cgroup file system, or a path as /proc/PID/cgroup shows it. Logs errors. */
int cgroup_resolve(const char *path, struct cgroup_place *place);
