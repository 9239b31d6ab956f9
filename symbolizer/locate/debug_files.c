#include "symbolizer/locate/debug_files.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <xxhash.h>
#include <zlib.h>

#include "base/io.h"
#include "base/text.h"
#include "symbolizer/locate/links.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define HOST_ROOT AT_FDCWD

/* The search for one file. Each try_*() function returns whether it has found the file. */
struct lookup {
	const struct build_id *wanted_id;
	uint32_t wanted_crc; /* used only if the build ID is empty */
	int fd;		     /* of the file, or -1 until it is found */
	struct elf_links links;
	char *path; /* the last one tried */
	int error;  /* why a candidate could not be checked */
};

static void lookup_free(struct lookup *lookup)
{
	close_at(&lookup->fd);
	free(lookup->path);
}

/* Returns NULL if the build ID is empty. */
static char *build_id_path(const struct build_id *id)
{
	char hex[2 * INDEX_MAX_BUILD_ID + 1];

	text_hex(hex, id->bytes, id->size);
	return *hex ? must_asprintf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hex, hex + 2) : NULL;
}

static name_vec debuglink_paths(const struct debug_search *search)
{
	autofree char *copy = must_strdup(search->path);
	const char *folder = dirname(copy), *name = search->links->debuglink;
	autofree char *beside = must_asprintf("%s/%s", folder, name);
	name_vec paths = {};

	if (!*name || strchr(name, '/'))
		return paths;
	if (!streq(beside, search->path))
		vec_push(&paths, must_strdup(beside));
	vec_push(&paths, must_asprintf("%s/.debug/%s", folder, name));
	vec_push(&paths, must_asprintf(DEBUG_FOLDER "%s", beside));
	return paths;
}

static uint32_t file_crc(int fd)
{
	uint8_t chunk[64 << 10];
	uint32_t crc = 0;

	for (ssize_t got; (got = read(fd, chunk, sizeof(chunk))) > 0;)
		crc = crc32(crc, chunk, got);
	return crc;
}

/* Keeps the descriptor if it is of the wanted file, and otherwise closes it. */
static bool try_file(struct lookup *lookup, int candidate)
{
	autoclose int fd = candidate;
	const struct build_id *id = lookup->wanted_id, *found = &lookup->links.build_id;

	if (fd < 0)
		return false;

	int error = links_read(fd, &lookup->links);

	if (error) {
		lookup->error = error == -ENOEXEC ? lookup->error : error;
		return false;
	}
	if (id->size ? found->size != id->size || memcmp(found->bytes, id->bytes, id->size) != 0
		     : file_crc(fd) != lookup->wanted_crc)
		return false;
	lookup->fd = take_fd(&fd);
	return true;
}

static bool try_path(struct lookup *lookup, int root, const char *path)
{
	free(lookup->path);
	lookup->path = must_strdup(path);
	return root != NO_PROCESS_ROOT && try_file(lookup, open_regular(root, path, 0));
}

static bool try_build_id(struct lookup *lookup, int root)
{
	autofree char *path = build_id_path(lookup->wanted_id);

	return path && try_path(lookup, root, path);
}

static bool try_debuglink(struct lookup *lookup, const struct debug_search *search)
{
	CLEANUP(name_vec_free) name_vec paths = debuglink_paths(search);

	vec_each(path, &paths)
		if (try_path(lookup, search->process_root, *path))
			return true;
	return false;
}

static bool try_servers(struct lookup *lookup, const struct debuginfod *servers)
{
	if (!servers->urls || !lookup->wanted_id->size)
		return false;

	int fetched = debuginfod_fetch(servers, lookup->wanted_id);

	if (fetched == -EINTR)
		lookup->error = fetched;
	return try_file(lookup, fetched);
}

/* An untrusted file chose the link, so on the host it may lead only into the debug folder. */
static bool try_altlink_on_host(struct lookup *lookup, const char *link)
{
	return starts_with(link, DEBUG_FOLDER "/") && !strstr(link, "..") &&
	       try_path(lookup, HOST_ROOT, link);
}

/* A relative link starts from the folder of the file that holds it. */
static bool try_altlink(struct lookup *lookup, int root, const char *holder_path, const char *link)
{
	autofree char *copy = must_strdup(holder_path);
	autofree char *path = must_asprintf("%s/%s", *link == '/' ? "" : dirname(copy), link);

	return try_path(lookup, root, path);
}

static void find_dwz(const struct debug_search *search, const char *holder_path,
		     const struct elf_links *links, struct debug_files *files)
{
	CLEANUP(lookup_free) struct lookup dwz = { &links->alt_build_id, .fd = -1 };

	if (!links->alt_build_id.size)
		return;
	if (!try_build_id(&dwz, HOST_ROOT) && !try_altlink_on_host(&dwz, links->altlink)) {
		if (try_build_id(&dwz, search->process_root) ||
		    try_altlink(&dwz, search->process_root, holder_path, links->altlink))
			files->is_from_process_root = true;
		else
			try_servers(&dwz, &search->servers);
	}
	files->lacks_dwz = dwz.fd < 0;
	files->dwz = take_fd(&dwz.fd);
}

int debug_files_find(const struct debug_search *search, struct debug_files *files)
{
	const struct elf_links *links = search->links;
	CLEANUP(lookup_free) struct lookup debug = { &links->build_id, links->debuglink_crc, -1 };

	*files = (struct debug_files){ .debug = -1, .dwz = -1 };
	if (links->has_debug_info) {
		find_dwz(search, search->path, links, files);
		return 0;
	}
	if (!try_build_id(&debug, HOST_ROOT)) {
		if (try_build_id(&debug, search->process_root) || try_debuglink(&debug, search))
			files->is_from_process_root = true;
		else if (!try_servers(&debug, &search->servers))
			return debug.error ?: -ENOENT;
	}
	files->debug = take_fd(&debug.fd);
	find_dwz(search, debug.path, &debug.links, files);
	return 0;
}

void debug_files_close(struct debug_files *files)
{
	close_at(&files->debug);
	close_at(&files->dwz);
}

static uint64_t stamp_file(uint64_t stamp, int root, const char *path)
{
	autoclose int file = path && root != NO_PROCESS_ROOT ? open_path(root, path, 0) : -1;
	struct stat status;

	if (file < 0 || fstat(file, &status))
		return stamp;

	uint64_t identity[] = { status.st_ino, status.st_size, status.st_ctim.tv_sec,
				status.st_ctim.tv_nsec };

	return XXH3_64bits_withSeed(identity, sizeof(identity), stamp);
}

uint64_t debug_files_stamp(const struct debug_search *search)
{
	autofree char *by_id = build_id_path(&search->links->build_id);
	CLEANUP(name_vec_free) name_vec linked = debuglink_paths(search);
	uint64_t stamp = stamp_file(stamp_file(0, HOST_ROOT, by_id), search->process_root, by_id);

	vec_each(path, &linked)
		stamp = stamp_file(stamp, search->process_root, *path);
	return stamp;
}
