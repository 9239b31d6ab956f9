#include "record/helper/index_cache.h"

#include <errno.h>
#include <linux/random.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>

#include "base/confine.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "symbolizer/index/index.h"

#define SEED_NAME "seed"
#define INDEX_SUFFIX ".index"
#define ALIAS_SUFFIX ".alias"
#define MIN_ALIASED_BYTES (4 << 20)
#define LOWEST_PRIORITY 19

static int load_seed(int folder, uint64_t *seed)
{
	autoclose int file =
		openat(folder, SEED_NAME, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	uint64_t stored;

	if (file < 0 || flock(file, LOCK_EX))
		return -errno;
	if (pread(file, &stored, sizeof(stored), 0) != sizeof(stored))
		return write_all(file, seed, sizeof(*seed));
	*seed = stored;
	return 0;
}

void index_cache_open(struct index_cache *cache, const char *path, uint64_t max_bytes)
{
	int error = make_directories(path, 0700);
	autoclose int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status = {};

	*cache = (struct index_cache){ .folder = -1, .max_bytes = max_bytes };
	if (!error && (folder < 0 || fstat(folder, &status) ||
		       getrandom(&cache->seed, sizeof(cache->seed), GRND_INSECURE) < 0))
		error = -errno;
	if (!error && (status.st_uid != geteuid() || (status.st_mode & S_IWOTH)))
		log_warning("the cache %s is not used, since another user can write to it. Choose "
			    "another with --cache",
			    path);
	else if (error || (error = load_seed(folder, &cache->seed)))
		log_warning("the cache %s is not used: %s. Choose another with --cache", path,
			    strerror(-error));
	else
		cache->folder = take_fd(&folder);
}

struct cached_file {
	const char *name;
	time_t used;
	uint64_t bytes;
};

static int compare_newest_first(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct cached_file *)b)->used,
		       ((const struct cached_file *)a)->used);
}

static void trim(const struct index_cache *cache)
{
	CLEANUP(name_vec_free) name_vec names = {};
	autovec VEC(struct cached_file) files = {};
	uint64_t total = 0;
	struct stat status;

	list_directory(cache->folder, ".", &names);
	vec_each(name, &names)
		if ((ends_with(*name, INDEX_SUFFIX) || ends_with(*name, ALIAS_SUFFIX)) &&
		    !fstatat(cache->folder, *name, &status, AT_SYMLINK_NOFOLLOW))
			vec_push(&files, (struct cached_file){
						 *name, status.st_mtime,
						 MAX(status.st_blocks * 512, status.st_blksize) });
	vec_sort(&files, compare_newest_first, NULL);
	vec_each(file, &files) {
		if (total + file->bytes <= cache->max_bytes)
			total += file->bytes;
		else
			unlinkat(cache->folder, file->name, 0);
	}
}

static bool is_intact(int fd)
{
	struct index *index = index_open(fd);
	bool intact = index && index_is_intact(index);

	index_close(index);
	return intact;
}

struct work {
	const struct parser *parser;
	struct input_file files[MAX_PARSER_INPUTS];
	size_t file_count;
	struct input inputs[MAX_PARSER_INPUTS];
};

static int parse_confined(const struct index_cache *cache, struct work *work, int out)
{
	int keep[MAX_PARSER_INPUTS + 1] = { out };
	pid_t child = fork_child();

	if (child)
		return wait_for_child(child) ?: is_intact(out) ? 0 : -ENOEXEC;
	if (work->parser->is_background)
		setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
	for (size_t i = 0; i < work->file_count; i++)
		keep[i + 1] = work->files[i].fd;

	int error = confine(keep, work->file_count + 1, work->parser->cpu_seconds);

	for (size_t i = 0; i < work->file_count && !error; i++)
		error = input_load(&work->files[i], cache->seed, &work->inputs[i]);
	exit_child(error ?: work->parser->parse(work->inputs, out));
}

/* The file has no name until it is whole. With no room on the disk, it is made in memory. */
static int build(const struct index_cache *cache, struct work *work)
{
	autoclose int out = openat(cache->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	int error = out < 0 ? -ENOSPC : parse_confined(cache, work, out);

	if (error == -ENOSPC || error == -EDQUOT) {
		close_at(&out);
		out = memfd_create("index", MFD_CLOEXEC);
		error = out < 0 ? -errno : parse_confined(cache, work, out);
	}
	return error ?: take_fd(&out);
}

static void keep_index(const struct index_cache *cache, int index, const char *name,
		       uint64_t chance)
{
	autofree char *link = must_asprintf("/proc/self/fd/%d", index);
	struct stat status;

	if (linkat(AT_FDCWD, link, cache->folder, name, AT_SYMLINK_FOLLOW) || fstat(index, &status))
		return;
	/* Listing the folder is slow, so it is done about once for each 64th of the cap written. */
	if (chance % (cache->max_bytes / 64 + 1) < (uint64_t)status.st_blocks * 512)
		trim(cache);
}

static int open_cached(const struct index_cache *cache, const char *name)
{
	autoclose int cached = openat(cache->folder, name, O_RDONLY | O_CLOEXEC);

	if (cached < 0 || !is_intact(cached)) {
		unlinkat(cache->folder, name, 0);
		return -ENOENT;
	}
	futimens(cached, NULL);
	return take_fd(&cached);
}

/* Images with fixed file times can repeat an identity, so the page with the build ID counts too. */
static char *alias_name(const struct index_cache *cache, const struct parser *parser, int fd,
			uint64_t identity)
{
	char start[4096];
	struct stat status;

	if (!identity || fstat(fd, &status) || status.st_size < MIN_ALIASED_BYTES)
		return NULL;
	return must_asprintf(
		"%016lx%016lx-%s%d" ALIAS_SUFFIX, identity,
		XXH3_64bits_withSeed(start, read_at(fd, start, sizeof(start), 0), cache->seed),
		parser->name, INDEX_VERSION);
}

int index_cache_get(const struct index_cache *cache, const struct parser *parser, const int *fds,
		    size_t count, uint64_t identity)
{
	struct work work = { .parser = parser, .file_count = count };
	XXH128_hash_t hashes[MAX_PARSER_INPUTS] = {};
	autofree char *alias = alias_name(cache, parser, fds[0], identity);
	int index = alias ? open_cached(cache, alias) : -ENOENT;

	if (index >= 0)
		return index;
	for (size_t i = 0; i < count; i++) {
		work.files[i].fd = fds[i];

		int error = input_hash(&work.files[i], cache->seed);

		if (error)
			return error;
		hashes[i] = work.files[i].hash;
	}

	XXH128_hash_t key = XXH3_128bits(hashes, sizeof(hashes));
	autofree char *name = must_asprintf("%016lx%016lx-%s%d" INDEX_SUFFIX, key.high64, key.low64,
					    parser->name, INDEX_VERSION);

	index = open_cached(cache, name);
	if (index < 0 && (index = build(cache, &work)) >= 0)
		keep_index(cache, index, name, key.low64);
	if (index >= 0 && alias && symlinkat(name, cache->folder, alias))
		log_debug("cannot link %s in the cache: %m", alias);
	return index;
}

int index_cache_bypass(const struct index_cache *cache, const struct parser *parser,
		       struct input input)
{
	return build(cache, &(struct work){ .parser = parser, .inputs = { input } });
}
