/* Text operations on cgroup paths, such as /system.slice/cron.service. */
#pragma once

#include "base/mem.h"

/* Shortens the path in place to that of its parent. Returns false if it has no parent. */
static inline bool cgroup_name_ascend(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash || !path[1])
		return false;
	slash[slash == path] = '\0';
	return true;
}

/* Returns whether `path` is the cgroup `top` or lies below it. */
static inline bool cgroup_name_is_within(const char *path, const char *top)
{
	size_t length = strcmp(top, "/") ? strlen(top) : 0;

	return !strncmp(path, top, length) && (!path[length] || path[length] == '/');
}
