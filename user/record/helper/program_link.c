/*
 * Replies with the path of a link that has a process's name and leads to the file that
 * it runs. A process can call itself anything, so the name counts only with that proof.
 */
#include <errno.h>
#include <libgen.h>
#include <sys/mman.h>

#include "base/io.h"
#include "base/text.h"
#include "record/helper/jobs.h"
#include "record/helper/open_files.h"

/* The kernel cuts a process's name, so one of the greatest length may be the start of others. */
static name_vec names_to_try(const struct job_request *request, const char *folder)
{
	name_vec names = {};

	if (strlen(request->command) < COMM_SIZE - 1) {
		vec_push(&names, must_strdup(request->command));
		return names;
	}

	autoclose int root = open_process_root(request->sighting.pid);

	if (root < 0)
		root = open_process_root(request->sighting.parent_pid);

	autoclose int listed = open_path(root, folder, O_DIRECTORY);

	list_directory(listed, ".", &names);
	return names;
}

/* NULL unless exactly one link in the folder fits. */
static char *find_link(const struct job_context *context, const struct job_request *request,
		       const char *folder)
{
	CLEANUP(name_vec_free) name_vec names = names_to_try(request, folder);
	struct job_request link = *request;
	autofree char *found = NULL;
	uint64_t key;

	vec_each(name, &names) {
		if (!starts_with(*name, request->command))
			continue;
		snprintf(link.path, sizeof(link.path), "%s/%s", streq(folder, "/") ? "" : folder,
			 *name);

		autoclose int file = open_sampled_file(context->identify, &link, &key);

		if (file >= 0 && found)
			return NULL;
		if (file >= 0)
			found = must_strdup(link.path);
	}
	return found ? must_strdup(found) : NULL;
}

int job_program_link(const struct job_context *context, const struct job_request *request,
		     struct job_reply *reply)
{
	autofree char *copy = must_strdup(request->path);
	const char *folders[] = { dirname(copy), "/usr/local/sbin", "/usr/local/bin",
				  "/usr/sbin",	 "/usr/bin",	    "/sbin",
				  "/bin" };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		autofree char *path = find_link(context, request, folders[i]);

		if (path) {
			int out = memfd_create("link", MFD_CLOEXEC);

			return out < 0 ? -errno : write_all(out, path, strlen(path)) ?: out;
		}
	}
	return -ENOENT;
}
