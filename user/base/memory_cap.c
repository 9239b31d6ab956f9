#include "base/memory_cap.h"

#include <sys/resource.h>

#include "base/io.h"
#include "base/text.h"

#define UNIFIED_HIERARCHY "0::"

static uint64_t resource_limit(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) ? UINT64_MAX : limit.rlim_cur;
}

uint64_t memory_cap(void)
{
	uint64_t cap = MIN(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)), bytes;
	autofree char *cgroups = read_text("/proc/self/cgroup");
	char *line = cgroups ? strstr(cgroups, UNIFIED_HIERARCHY) : NULL;

	if (!line)
		return cap;

	char *path = line + strlen(UNIFIED_HIERARCHY);

	for (char *end = strchrnul(path, '\n'); end; end = strrchr(path, '/')) {
		*end = '\0';

		autofree char *limit = read_text("/sys/fs/cgroup%s/memory.max", path);

		if (limit && text_to_uint(limit, UINT64_MAX, &bytes))
			cap = MIN(cap, bytes);
	}
	return cap;
}
