/* Cgroup paths, such as /system.slice/cron.service. */
#pragma once

#include "base/mem.h"

/* Cuts the path to its parent's. False if it has none. */
static inline bool cgroup_name_ascend(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash || !path[1])
		return false;
	slash[slash == path] = '\0';
	return true;
}

static inline bool cgroup_name_is_within(const char *path, const char *top)
{
	size_t length = strcmp(top, "/") ? strlen(top) : 0;

	return !strncmp(path, top, length) && (!path[length] || path[length] == '/');
}
