/*
 * Finds a binary's debug information: in the binary, under the host's
 * /usr/lib/debug, in the process's own root, or on a debuginfod server.
 * What is found in a process's root names code only for processes with that root.
 */
#include <errno.h>
#include <libgen.h>
#include <zlib.h>

#include "base/io.h"
#include "base/text.h"
#include "record/helper/debuginfod.h"
#include "record/helper/jobs.h"
#include "record/helper/open_files.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct debug_file {
	int fd;
	struct elf_links links;
	char *path;
	int error; /* why a candidate could not be judged */
};

/* A file matches by its build ID or, if none is wanted, by its checksum. */
struct wanted {
	const struct build_id *build_id;
	uint32_t crc;
};

static void debug_file_close(struct debug_file *file)
{
	close_at(&file->fd);
	free(file->path);
}

static uint32_t file_crc(int fd)
{
	uint8_t chunk[64 << 10];
	uint32_t crc = 0;

	for (ssize_t got; (got = read(fd, chunk, sizeof(chunk))) > 0;)
		crc = crc32(crc, chunk, got);
	return crc;
}

/* Takes the descriptor, and closes it unless the file is the one wanted. */
static bool accept_file(int candidate, const struct wanted *wanted, struct debug_file *file)
{
	autoclose int fd = candidate;
	const struct build_id *id = wanted->build_id, *found = &file->links.build_id;

	if (fd < 0)
		return false;

	int error = input_read_links(fd, &file->links);

	if (error) {
		file->error = error == -ENOEXEC ? file->error : error;
		return false;
	}
	if (id->size ? found->size != id->size || memcmp(found->bytes, id->bytes, id->size) != 0
		     : file_crc(fd) != wanted->crc)
		return false;
	file->fd = take_fd(&fd);
	return true;
}

/* Takes the path. */
static bool try_path(int root, char *path, const struct wanted *wanted, struct debug_file *file)
{
	free(file->path);
	file->path = path;
	return root != -1 && accept_file(open_regular(root, path, 0), wanted, file);
}

/* NULL if there is no build ID. */
static char *build_id_path(const struct build_id *id)
{
	char hex[2 * INDEX_MAX_BUILD_ID + 1];

	text_hex(hex, id->bytes, id->size);
	return *hex ? must_asprintf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hex, hex + 2) : NULL;
}

static name_vec debuglink_paths(const struct job_request *request)
{
	autofree char *copy = must_strdup(request->path);
	const char *folder = dirname(copy), *name = request->links.debuglink;
	autofree char *beside = must_asprintf("%s/%s", folder, name);
	name_vec paths = {};

	if (!*name || strchr(name, '/'))
		return paths;
	if (!streq(beside, request->path))
		vec_push(&paths, must_strdup(beside));
	vec_push(&paths, must_asprintf("%s/.debug/%s", folder, name));
	vec_push(&paths, must_asprintf(DEBUG_FOLDER "%s", beside));
	return paths;
}

static bool try_build_id(int root, const struct wanted *wanted, struct debug_file *file)
{
	char *path = build_id_path(wanted->build_id);

	return path && try_path(root, path, wanted, file);
}

static bool try_debuglink(int root, const struct job_request *request, const struct wanted *wanted,
			  struct debug_file *file)
{
	CLEANUP(name_vec_free) name_vec paths = debuglink_paths(request);

	vec_each(path, &paths)
		if (try_path(root, must_strdup(*path), wanted, file))
			return true;
	return false;
}

static bool try_server(const struct job_context *context, const struct wanted *wanted,
		       struct debug_file *file)
{
	if (!context->settings->debuginfod_urls || !wanted->build_id->size)
		return false;

	int fetched = debuginfod_fetch(context, wanted->build_id);

	if (fetched == -EINTR)
		file->error = fetched;
	return accept_file(fetched, wanted, file);
}

static bool try_altlink(int root, const struct debug_file *debug, const struct wanted *wanted,
			struct debug_file *dwz)
{
	autofree char *copy = must_strdup(debug->path ?: "/");
	const char *link = debug->links.altlink;

	return try_path(root, must_asprintf("%s/%s", *link == '/' ? "" : dirname(copy), link),
			wanted, dwz);
}

/* The root that the sighting was in, or -1 if its processes are gone. */
static int open_root(const struct job_context *context, const struct sighting *seen)
{
	int root = open_lasting_root(context->identify, seen->root);

	if (root < 0)
		root = open_process_root(seen->tid);
	if (root < 0)
		root = open_process_root(seen->pid);
	return MAX(root < 0 ? open_process_root(seen->parent_pid) : root, -1);
}

static uint64_t stamp_file(uint64_t stamp, int root, const char *path)
{
	autoclose int file = path && root != -1 ? open_path(root, path, 0) : -1;
	struct stat status;

	if (file < 0 || fstat(file, &status))
		return stamp;

	uint64_t identity[] = { status.st_ino, status.st_size, status.st_ctim.tv_sec,
				status.st_ctim.tv_nsec };

	return XXH3_64bits_withSeed(identity, sizeof(identity), stamp);
}

/* Covers every file that a search would try, and reads none. */
static uint64_t stamp_places(int root, const struct job_request *request)
{
	autofree char *by_id = build_id_path(&request->links.build_id);
	CLEANUP(name_vec_free) name_vec linked = debuglink_paths(request);
	uint64_t stamp = stamp_file(stamp_file(0, AT_FDCWD, by_id), root, by_id);

	vec_each(path, &linked)
		stamp = stamp_file(stamp, root, *path);
	return stamp;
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
		uint64_t stamp = stamp_places(root, &watched);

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
	CLEANUP(debug_file_close) struct debug_file debug = { .fd = -1 }, dwz = { .fd = -1 };
	autoclose int root = open_root(context, &request->sighting);
	struct wanted wanted = { &request->links.build_id, request->links.debuglink_crc };

	reply->debug_stamp = stamp_places(root, request);
	reply->is_shared = true;
	if (request->links.has_debug_info) {
		debug.fd = open_sampled_file(context->identify, request, &reply->key);
		debug.links = request->links;
		debug.path = must_strdup(request->path);
	} else if (!try_build_id(AT_FDCWD, &wanted, &debug)) {
		reply->is_shared = !try_build_id(root, &wanted, &debug) &&
				   !try_debuglink(root, request, &wanted, &debug);
		if (reply->is_shared)
			try_server(context, &wanted, &debug);
	}
	if (debug.fd < 0)
		return debug.error ?: -ENOENT;

	wanted = (struct wanted){ &debug.links.alt_build_id };
	if (wanted.build_id->size && !try_build_id(AT_FDCWD, &wanted, &dwz) &&
	    !(starts_with(debug.links.altlink, DEBUG_FOLDER "/") &&
	      !strstr(debug.links.altlink, "..") && try_altlink(AT_FDCWD, &debug, &wanted, &dwz))) {
		if (try_build_id(root, &wanted, &dwz) || try_altlink(root, &debug, &wanted, &dwz))
			reply->is_shared = false;
		else
			try_server(context, &wanted, &dwz);
	}
	reply->lacks_dwz = wanted.build_id->size && dwz.fd < 0;
	reply->is_shared &= !reply->lacks_dwz;
	return index_cache_get(&context->cache, &parser, (int[]){ debug.fd, dwz.fd },
			       dwz.fd < 0 ? 1 : 2, 0);
}
