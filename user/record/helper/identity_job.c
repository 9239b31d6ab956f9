/* Replies with the struct cgroup_identity of the cgroup at the request's path. */
#include <errno.h>
#include <sys/mman.h>

#include "base/io.h"
#include "record/helper/jobs.h"
#include "record/identity/node_files.h"

int job_identity(const struct job_context *context, const struct job_request *request,
		 struct job_reply *reply)
{
	int out = memfd_create("identity", MFD_CLOEXEC);
	struct cgroup_identity identity;

	if (out < 0)
		return -errno;
	cgroup_path_identify(request->path, &identity);
	node_files_identify("", &identity);
	return write_all(out, &identity, sizeof(identity)) ?: out;
}
