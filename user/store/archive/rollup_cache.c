/* A rollup's file holds the identity of the files that it sums, followed by one zstd frame. */
#include "store/archive/rollup_cache.h"

#include <xxhash.h>
#include <zstd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/system/random.h"
#include "base/text.h"
#include "store/archive/free_space.h"
#include "store/archive/rollup_codec.h"

#define ZSTD_LEVEL 1

bool rollup_cache_is_on(void)
{
	const char *setting = getenv("FLAMELOG_ROLLUPS");

	return !setting || *setting;
}

/* Returns the length of the start of the file's path that names its day's folder. */
static size_t day_path_length(const struct archive_file *file)
{
	size_t rest = strlen(basename(file->path)) + 1 +
		      (file->event_folder ? strlen(file->event_folder) + 1 : 0);

	return strlen(file->path) - MIN(rest, strlen(file->path));
}

static char *day_path(const struct archive_file *file)
{
	return must_asprintf("%.*s", (int)day_path_length(file), file->path);
}

static int open_day(const struct rollup_name *name)
{
	autofree char *path = day_path(name->first);

	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool rollup_name_of(const struct archive_file *files, size_t count, struct time_span block,
		    struct rollup_name *name)
{
	autofree char *day = day_path(files);
	autobuf struct buf identity = {};

	*name = (struct rollup_name){ files, .mode = DEFFILEMODE };
	if (!streq(basename(day), utc_text(block.start, DAY_FORMAT).text))
		return false;
	for (size_t i = 0; i < count; i++) {
		struct stat status;

		if (day_path_length(&files[i]) != strlen(day) || !starts_with(files[i].path, day) ||
		    stat(files[i].path, &status) || access(files[i].path, R_OK))
			return false;
		buf_printf(&identity, "%s %lu %ld %ld.%ld\n", basename(files[i].path),
			   status.st_ino, status.st_size, status.st_ctim.tv_sec,
			   status.st_ctim.tv_nsec);
		name->bytes_summed += status.st_size;
		name->mode &= status.st_mode & (i && status.st_gid != name->gid ? ~S_IRWXG : ~0);
		name->uid = status.st_uid;
		name->gid = status.st_gid;
	}

	XXH128_hash_t hash = XXH3_128bits_withSeed(identity.at, identity.len, ROLLUP_VERSION);

	memcpy(name->identity, &hash, sizeof(name->identity));
	snprintf(name->text, sizeof(name->text), "%.16s-%dm-%u",
		 utc_text(block.start, MINUTE_FORMAT).text, (int)(span_length(block) / MINUTE),
		 (unsigned)count);
	return true;
}

static char *file_name(const struct rollup_name *name, enum rollup_kind kind)
{
	return must_asprintf("%s%s" ROLLUP_SUFFIX, name->text,
			     kind == ROLLUP_COARSE ? ".outline" : "");
}

/* Returns a descriptor positioned at the zstd frame, or -1 if the rollup is missing or outdated. */
static int open_current(const struct rollup_name *name, enum rollup_kind kind)
{
	autofree char *path = file_name(name, kind);
	autoclose int day = open_day(name);
	autoclose int file = openat(day, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char identity[sizeof(name->identity)];

	return file >= 0 && read(file, identity, sizeof(identity)) == sizeof(identity) &&
			       !memcmp(identity, name->identity, sizeof(identity))
		       ? take_fd(&file)
		       : -1;
}

bool rollup_cache_has(const struct rollup_name *name, enum rollup_kind kind)
{
	autoclose int file = open_current(name, kind);

	return file >= 0;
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

bool rollup_cache_load(const struct rollup_name *name, enum rollup_kind kind, chunk_vec *chunks)
{
	autoclose int file = open_current(name, kind);
	autobuf struct buf bytes = {};

	if (file < 0)
		return false;
	if (unpack(file, &bytes) && rollup_decode(cursor_over(bytes.at, bytes.len), chunks)) {
		futimens(file, NULL);
		return true;
	}
	chunk_vec_free(chunks);
	return false;
}

static bool takes_rollups(int day)
{
	struct statvfs disk;

	return !faccessat(day, ".", W_OK, AT_EACCESS) && !fstatvfs(day, &disk) &&
	       disk.f_bavail * disk.f_frsize >= default_free_floor(&disk);
}

bool rollup_cache_can_save(const struct rollup_name *name)
{
	autoclose int day = open_day(name);

	return takes_rollups(day);
}

static bool pack(const chunk_vec *chunks, struct buf *packed)
{
	autobuf struct buf bytes = {};
	ZSTD_CCtx *compressor = ZSTD_createCCtx();

	if (!compressor)
		return false;
	rollup_encode(chunks, &bytes);
	buf_extend(packed, ZSTD_compressBound(bytes.len));
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);

	size_t size = ZSTD_compress2(compressor, packed->at, packed->len, bytes.at, bytes.len);

	ZSTD_freeCCtx(compressor);
	if (ZSTD_isError(size) || bytes.len > MAX_FRAME_BYTES)
		return false;
	packed->len = size;
	return true;
}

void rollup_cache_save(const struct rollup_name *name, enum rollup_kind kind,
		       const chunk_vec *chunks)
{
	autofree char *path = file_name(name, kind);
	/* The draft is named like a rollup, so that it is swept too if this process is killed. */
	autofree char *draft =
		must_asprintf("%s.%08x" ROLLUP_SUFFIX, name->text, (uint32_t)random_number());
	autoclose int day = open_day(name);
	autobuf struct buf packed = {};

	if (!takes_rollups(day) || !pack(chunks, &packed))
		return;

	autoclose int file = openat(day, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (file < 0)
		return;
	if (!fchown(file, geteuid() ? (uid_t)-1 : name->uid, name->gid))
		fchmod(file, name->mode);
	if (write_all(file, name->identity, sizeof(name->identity)) ||
	    write_all(file, packed.at, packed.len) || renameat(day, draft, day, path))
		unlinkat(day, draft, 0);
}
