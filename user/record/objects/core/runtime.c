#include "record/objects/core/runtime.h"

#include <fnmatch.h>

#include "base/text.h"

bool runtime_has_usual_name(const struct runtime *runtime, const char *path)
{
	autofree char *pattern =
		must_asprintf("?(lib)@(%s)?(.so*)?( [(]deleted[)])", runtime->programs ?: "");

	return !fnmatch(pattern, basename(path), FNM_EXTMATCH);
}

char *describe_unsupported(const struct runtime *runtime, const char *version, const char *lacking)
{
	char safe_version[48], safe_lacking[80];

	text_escape(safe_version, sizeof(safe_version), version, strlen(version));
	text_escape(safe_lacking, sizeof(safe_lacking), lacking, strlen(lacking));
	if (*lacking)
		return must_asprintf("flamelog cannot read the stacks of %s %s, because it does "
				     "not understand its %s.",
				     runtime->title, safe_version, safe_lacking);
	return must_asprintf("flamelog cannot read the stacks of %s %s. It reads %s %s.",
			     runtime->title, safe_version, runtime->title, runtime->releases);
}
