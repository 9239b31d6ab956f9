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
