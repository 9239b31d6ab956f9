#include "cli/flags/default_archive.h"

#include <stdlib.h>
#include <unistd.h>

const char *default_archive(const char *otherwise)
{
	const char *from_environment = getenv("FLAMELOG_DIR");

	return from_environment && *from_environment ? from_environment : otherwise;
}

const char *default_archive_to_read(void)
{
	return default_archive(access(LOCAL_ARCHIVE, F_OK) ? SERVICE_ARCHIVE : LOCAL_ARCHIVE);
}
