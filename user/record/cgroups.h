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

/* Takes a folder in a cgroup file system, or a path as /proc/PID/cgroup shows it. Logs errors. */
int cgroup_resolve(const char *path, uint32_t *hierarchy, uint64_t *id);
