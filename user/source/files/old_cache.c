#include "source/files/old_cache.h"

#include "base/io.h"
#include "base/text.h"

#define FOLDER "flamelog-rollups"

void old_cache_remove(void)
{
	const char *chosen = getenv("FLAMELOG_ROLLUPS"), *cache = getenv("XDG_CACHE_HOME");
	autofree char *path = chosen	   ? must_strdup(chosen)
			      : !geteuid() ? must_strdup("/var/cache/" FOLDER)
			      : cache	   ? must_asprintf("%s/" FOLDER, cache)
				      : must_asprintf("%s/.cache/" FOLDER, getenv("HOME") ?: "");
	autoclose int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	CLEANUP(name_vec_free) name_vec names = {};

	if (folder < 0)
		return;
	list_directory(folder, ".", &names);
	vec_each(name, &names)
		if (ends_with(*name, ".rollup"))
			unlinkat(folder, *name, 0);
	if (!chosen)
		rmdir(path);
}
