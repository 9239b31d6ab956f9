#include "record/objects/preload.h"

#include "base/io.h"
#include "base/text.h"
#include "record/kernel/identify.h"
#include "record/objects/binaries.h"

#define MAX_PRELOADED_FILES 512

static void libraries_done(void *context, const struct job_request *request,
			   const struct job_reply *reply, int fd)
{
	struct objects *objects = context;
	struct sighting here = { .root = identify_self(objects->sampler->identify, ASK_ROOT,
						       NULL) };
	autobuf struct buf list = {};

	if (reply->error || read_all(fd, (size_t)MAX_PRELOADED_FILES * PATH_MAX, &list))
		return;
	for (char *rest = list.at, *path; (path = strsep(&rest, "\n")) && *path;)
		binaries_preload(objects, &here, path);
}

void preload_command(struct objects *objects, const char *command)
{
	struct job_request request = { .kind = JOB_LIBRARIES };

	snprintf(request.path, sizeof(request.path), "%s", command);
	helper_submit(objects->helper, &request, libraries_done, objects);
}

void preload_process(struct objects *objects, uint32_t pid)
{
	autofree char *maps = read_text("/proc/%u/maps", pid);
	struct sighting sighting = { .pid = pid, .tid = pid };
	size_t count = 0;

	/* Lines are "START-END r-xp OFFSET DEVICE INODE PATH". */
	for (char *rest = maps, *line;
	     (line = strsep(&rest, "\n")) && count < MAX_PRELOADED_FILES;) {
		char *path = strchr(line, '/');

		if (!path)
			continue;
		sighting.start = strtoull(line, &line, 16);
		sighting.end = strtoull(line + 1, &line, 16);
		if (ends_with(path, " (deleted)"))
			*strrchr(path, ' ') = '\0';
		if (line[3] == 'x') {
			binaries_preload(objects, &sighting, path);
			count++;
		}
	}
}
