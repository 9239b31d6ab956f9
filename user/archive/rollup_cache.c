#include "archive/rollup_cache.h"

#include <sys/stat.h>
#include <xxhash.h>
#include <zstd.h>

#include "archive/rollup_codec.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"

#define FOLDER_NAME "flamelog-rollups"
#define SUFFIX ".rollup"
#define ZSTD_LEVEL 1
#define MAX_CACHE_BYTES (INT64_C(2) << 30)
#define MAX_IDLE_SECONDS (14 * DAY / SECOND)

char *rollup_cache_folder(void)
{
	const char *chosen = getenv("FLAMELOG_ROLLUPS"), *cache = getenv("XDG_CACHE_HOME");
	char *folder = chosen	    ? must_strdup(chosen)
		       : !geteuid() ? must_strdup("/var/cache/" FOLDER_NAME)
		       : cache	    ? must_asprintf("%s/" FOLDER_NAME, cache)
				    : must_asprintf("%s/.cache/" FOLDER_NAME, getenv("HOME") ?: "");
	struct stat status;

	/* Whoever can write here decides what a query answers. */
	if (*folder && !make_directories(folder, 0700) && !stat(folder, &status) &&
	    status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)) &&
	    !access(folder, W_OK))
		return folder;
	free(folder);
	return NULL;
}

bool rollup_name_of(const struct archive_file *files, size_t count, int64_t block_length,
		    struct rollup_name *name)
{
	autobuf struct buf identity = {};

	name->bytes_summed = 0;
	for (size_t i = 0; i < count; i++) {
		struct stat status;

		if (stat(files[i].path, &status) || access(files[i].path, R_OK))
			return false;
		buf_printf(&identity, "%s %lu %lu %ld %ld.%ld\n", basename(files[i].path),
			   status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
			   status.st_ctim.tv_nsec);
		name->bytes_summed += status.st_size;
	}

	XXH128_hash_t hash = XXH3_128bits_withSeed(identity.at, identity.len, ROLLUP_VERSION);

	snprintf(name->text, sizeof(name->text), "%ldm-%016lx%016lx", block_length / MINUTE,
		 hash.high64, hash.low64);
	return true;
}

static char *path_of(const char *folder, const struct rollup_name *name, enum rollup_kind kind)
{
	return must_asprintf("%s/%s%s" SUFFIX, folder, name->text,
			     kind == ROLLUP_OUTLINE ? ".outline" : "");
}

bool rollup_cache_has(const char *folder, const struct rollup_name *name, enum rollup_kind kind)
{
	autofree char *path = path_of(folder, name, kind);

	return !access(path, R_OK);
}

static bool unpack(int file, struct buf *bytes)
{
	autobuf struct buf packed = {};

	if (read_all(file, MAX_FRAME_BYTES, &packed))
		return false;

	unsigned long long size = ZSTD_getFrameContentSize(packed.at, packed.len);

	return size <= MAX_FRAME_BYTES &&
	       ZSTD_decompress(buf_extend(bytes, size), size, packed.at, packed.len) == size;
}

bool rollup_cache_load(const char *folder, const struct rollup_name *name, enum rollup_kind kind,
		       part_vec *parts)
{
	autofree char *path = path_of(folder, name, kind);
	autoclose int file = open(path, O_RDONLY | O_CLOEXEC);
	autobuf struct buf bytes = {};

	if (file < 0)
		return false;
	if (unpack(file, &bytes) && rollup_decode(cursor_over(bytes.at, bytes.len), parts)) {
		futimens(file, NULL);
		return true;
	}
	part_vec_free(parts);
	unlink(path);
	return false;
}

void rollup_cache_save(const char *folder, const struct rollup_name *name, enum rollup_kind kind,
		       const part_vec *parts)
{
	autofree char *path = path_of(folder, name, kind);
	autofree char *draft = must_asprintf("%s/XXXXXX" SUFFIX, folder);
	autobuf struct buf bytes = {}, packed = {};
	ZSTD_CCtx *compressor = ZSTD_createCCtx();

	if (!compressor)
		return;
	rollup_encode(parts, &bytes);
	buf_extend(&packed, ZSTD_compressBound(bytes.len));
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);

	size_t size = ZSTD_compress2(compressor, packed.at, packed.len, bytes.at, bytes.len);

	ZSTD_freeCCtx(compressor);
	if (ZSTD_isError(size) || bytes.len > MAX_FRAME_BYTES)
		return;

	autoclose int file = mkostemps(draft, strlen(SUFFIX), O_CLOEXEC);

	if (file >= 0 && (write_all(file, packed.at, size) || rename(draft, path)))
		unlink(draft);
}

struct cached {
	const char *name;
	int64_t used, size;
};

static int compare_use(const void *a, const void *b, void *context)
{
	const struct cached *left = a, *right = b;

	return starts_with(left->name, "1m-") - starts_with(right->name, "1m-")
		       ?: COMPARE(right->used, left->used);
}

void rollup_cache_prune(const char *path)
{
	autoclose int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	CLEANUP(name_vec_free) name_vec names = {};
	autovec VEC(struct cached) files = {};
	int64_t now = clock_read(CLOCK_REALTIME) / SECOND, size = 0;
	struct stat status;

	list_directory(folder, ".", &names);
	vec_each(name, &names)
		if (ends_with(*name, SUFFIX) && !fstatat(folder, *name, &status, 0))
			vec_push(&files, (struct cached){ *name, status.st_mtime, status.st_size });
	vec_sort(&files, compare_use, NULL);
	vec_each(file, &files) {
		if (now - file->used > MAX_IDLE_SECONDS || (size += file->size) > MAX_CACHE_BYTES)
			unlinkat(folder, file->name, 0);
	}
}
