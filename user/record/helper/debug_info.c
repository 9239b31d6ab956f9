/* The jobs that index a binary's debug information, and that watch for it to be installed. */
#include <errno.h>

#include "base/io.h"
#include "record/helper/jobs.h"
#include "record/helper/open_files.h"
#include "symbolizer/locate/debug_files.h"

/* The root that the sighting was in, or NO_PROCESS_ROOT if its processes are gone. */
static int open_root(const struct job_context *context, const struct sighting *seen)
{
	int root = open_lasting_root(context->identify, seen->root);

	if (root < 0)
		root = open_process_root(seen->tid);
	if (root < 0)
		root = open_process_root(seen->pid);
	if (root < 0)
		root = open_process_root(seen->parent_pid);
	return root < 0 ? NO_PROCESS_ROOT : root;
}

/* Each answer is written at once, so that the recorder can tell where a job hung. */
int job_debug_watch(const struct job_context *context, const struct job_request *request,
		    struct job_reply *reply)
{
	struct job_request watched;

	for (size_t i = 0; i < request->list_length; i++) {
		if (read_at(context->list, &watched, sizeof(watched),
			    (off_t)(i * sizeof(watched))) != sizeof(watched))
			return -EIO;

		autoclose int root = open_root(context, &watched.sighting);
		struct debug_search search = { watched.path, &watched.links, root };
		uint64_t stamp = debug_files_stamp(&search);

		if (pwrite(context->list, &stamp, sizeof(stamp),
			   (off_t)(request->list_length * sizeof(watched) + i * sizeof(stamp))) < 0)
			return -errno;
	}
	return context->list;
}

static int parse_debug_info(const struct input *inputs, int out)
{
	return index_debug_info(inputs[0], inputs[1], out);
}

int job_debug_info(const struct job_context *context, const struct job_request *request,
		   struct job_reply *reply)
{
	static const struct parser parser = { "lines", parse_debug_info, 300,
					      .is_background = true };
	CLEANUP(debug_files_close) struct debug_files files = { .debug = -1, .dwz = -1 };
	autoclose int root = open_root(context, &request->sighting), binary = -1;
	struct debuginfod servers = { context->settings->debuginfod_urls, context->cache.folder };
	struct debug_search search = { request->path, &request->links, root, servers };

	reply->debug_stamp = debug_files_stamp(&search);
	reply->is_shared = true;
	if (request->links.has_debug_info) {
		binary = open_sampled_file(context->identify, request, &reply->key);
		if (binary < 0)
			return binary;
	}

	int error = debug_files_find(&search, &files);

	if (error)
		return error;
	reply->lacks_dwz = files.lacks_dwz;
	reply->is_shared = !files.is_from_process_root && !files.lacks_dwz;

	int inputs[] = { binary < 0 ? files.debug : binary, files.dwz };

	return index_cache_get(&context->cache, &parser, inputs, files.dwz < 0 ? 1 : 2, 0);
}
