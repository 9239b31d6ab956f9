/*
 * The folder may belong to a user while the recorder is root. So all paths are
 * taken from its descriptor, no link is followed, and no file is overwritten.
 */
#include "archive/store.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "archive/catalog.h"
#include "archive/segment.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"

#define OPEN_LEVEL 1
#define FINISHED_LEVEL 9
#define FOLDER_MODE 0750
#define FILE_MODE 0640
#define MAX_FILES_PER_MINUTE 10000
#define MERGE_NAME ".merging"

struct store {
	char *path;
	int folder;
	struct stat folder_status;
	uint64_t finished_bytes;

	int day, file; /* of the open minute, or -1 */
	char *file_name;
	off_t file_size;
	int64_t minute;
	char id[SUMMARY_ID_LENGTH + 1];
};

/* Whoever owns the archive owns what is in it. A recorder that may not give files away keeps them.
 */
static void give_to_owner(const struct store *store, int fd)
{
	if (fchown(fd, store->folder_status.st_uid, store->folder_status.st_gid))
		log_debug("cannot change the owner of a file in %s: %m", store->path);
}

static int open_day(const struct store *store, int64_t minute)
{
	struct short_text name = utc_text(minute, DAY_FORMAT);
	bool is_new = !mkdirat(store->folder, name.text, FOLDER_MODE);

	if (!is_new && errno != EEXIST)
		return -errno;

	int day = openat(store->folder, name.text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (day < 0)
		return -errno;
	if (is_new)
		give_to_owner(store, day);
	return day;
}

static int create_file(const struct store *store, int day, const char *name)
{
	int file = openat(day, name, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, FILE_MODE);

	if (file < 0)
		return -errno;
	give_to_owner(store, file);
	return file;
}

static int read_file(int day, const char *name, struct buf *bytes)
{
	autoclose int file = openat(day, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	return file < 0 ? -errno : read_all(file, MAX_FRAME_BYTES, bytes);
}

static bool file_has_id(int day, const char *name, const char *id)
{
	CLEANUP(segment_free) struct segment segment = {};
	autobuf struct buf bytes = {};

	if (read_file(day, name, &bytes))
		return false;

	struct cursor file = cursor_over(bytes.at, bytes.len);

	return !segment_open(&file, &segment) && streq(segment.summary.id, id);
}

static int rename_without_replacing(int day, const char *from, const char *to)
{
	if (!renameat2(day, from, day, to, RENAME_NOREPLACE))
		return 0;
	/* NFS and some others know no such rename. */
	return errno == EINVAL && !linkat(day, from, day, to, 0) ? 0 : -errno;
}

static int publish(struct store *store, int day, const struct summary *summary,
		   const struct buf *bytes)
{
	unlinkat(day, MERGE_NAME, 0);

	autoclose int file = create_file(store, day, MERGE_NAME);
	int error = file < 0 ? file : write_all(file, bytes->at, bytes->len);

	if (!error)
		error = fsync(file) ? -errno : -EEXIST;
	for (int i = 0; error == -EEXIST && i < MAX_FILES_PER_MINUTE; i++) {
		autofree char *name = must_asprintf("%s%s%.0d" FINISHED_SUFFIX,
						    utc_text(summary->minute, MINUTE_FORMAT).text,
						    i ? "-" : "", i);

		error = rename_without_replacing(day, MERGE_NAME, name);
		/* A crash came between this rename and the removal of the open file. */
		if (error == -EEXIST && file_has_id(day, name, summary->id))
			error = 0;
	}
	unlinkat(day, MERGE_NAME, 0);
	if (error)
		return error;
	store->finished_bytes += bytes->len;
	return fsync(day) && errno != EINVAL ? -errno : 0;
}

/* Reads segments up to the first bad one. `rest` is left at that one. */
static enum segment_status merge_segments(struct cursor *rest, struct summary *summary,
					  struct profile *profile)
{
	while (rest->left) {
		CLEANUP(segment_free) struct segment segment;
		struct cursor next = *rest;
		enum segment_status status = segment_open(&next, &segment);

		if (!status && summary->slice_ns &&
		    (!streq(summary->id, segment.summary.id) ||
		     summary->slice_ns != segment.summary.slice_ns ||
		     summary->counters.len != segment.summary.counters.len))
			status = SEGMENT_BAD_SUMMARY;
		if (status || (status = segment_read_rows(&segment, profile)))
			return status;
		summary_merge(summary, &segment.summary);
		*rest = next;
	}
	return SEGMENT_OK;
}

/* If this fails the open file stays, and readers go on reading it. */
static void finish_file(struct store *store, int day, const char *name)
{
	CLEANUP(summary_free) struct summary summary = {};
	CLEANUP(profile_free) struct profile profile;
	autobuf struct buf bytes = {}, merged = {};
	int error = read_file(day, name, &bytes);
	struct cursor rest = cursor_over(bytes.at, error ? 0 : bytes.len);

	profile_init(&profile);

	enum segment_status status = merge_segments(&rest, &summary, &profile);

	if (status == SEGMENT_TOO_NEW) {
		log_warning("%s in %s %s", name, store->path, segment_problem(status));
		return;
	}
	if (status)
		log_warning("%s in %s %s: its last %zu bytes are dropped", name, store->path,
			    segment_problem(status), rest.left);
	if (summary.slice_ns)
		error = segment_write(&summary, &profile, FINISHED_LEVEL, &merged)
				?: publish(store, day, &summary, &merged);
	if (error)
		log_warning("cannot finish %s in %s: %s. It stays readable, and the next start "
			    "tries again",
			    name, store->path, strerror(-error));
	else
		unlinkat(day, name, 0);
}

static void finish_minute(struct store *store)
{
	if (store->file >= 0)
		finish_file(store, store->day, store->file_name);
	close_at(&store->file);
	close_at(&store->day);
}

static int start_minute(struct store *store, int64_t minute)
{
	uint8_t id[SUMMARY_ID_LENGTH / 2];

	if (getrandom(id, sizeof(id), GRND_INSECURE) != sizeof(id))
		return -errno;
	text_hex(store->id, id, sizeof(id));
	free(store->file_name);
	store->file_name =
		must_asprintf("%s-%s" OPEN_SUFFIX, utc_text(minute, MINUTE_FORMAT).text, store->id);
	store->minute = minute;
	store->file_size = 0;
	store->day = open_day(store, minute);
	store->file =
		store->day < 0 ? store->day : create_file(store, store->day, store->file_name);
	return MIN(store->file, 0);
}

int store_append(struct store *store, struct summary *summary, struct profile *profile)
{
	autobuf struct buf bytes = {};
	int error = 0;

	if (store->file < 0 || summary->minute != store->minute) {
		finish_minute(store);
		error = start_minute(store, summary->minute);
	}
	memcpy(summary->id, store->id, sizeof(summary->id));
	if (error || (error = segment_write(summary, profile, OPEN_LEVEL, &bytes)))
		return error;
	error = write_all(store->file, bytes.at, bytes.len);
	if (!error)
		store->file_size += (off_t)bytes.len;
	else if (ftruncate(store->file, store->file_size))
		finish_minute(store); /* nothing may follow a torn segment */
	return error;
}

static void recover(struct store *store)
{
	CLEANUP(catalog_free) catalog files = {};

	catalog_list(store->path, (struct time_span){ 0, INT64_MAX }, &files);
	vec_each(file, &files) {
		if (!file->is_open || file->minute == MINUTE_UNKNOWN)
			continue;

		autoclose int day = open_day(store, file->minute);

		if (day >= 0)
			finish_file(store, day, basename(file->path));
	}
}

int store_open(const char *path, const struct owner *owner, struct store **store)
{
	bool is_new = access(path, F_OK);
	int error = make_directories(path, FOLDER_MODE);
	int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_new ? O_NOFOLLOW : 0);
	autoclose int folder = error ? -1 : open(path, flags);
	struct stat status;

	if (folder < 0 || (is_new && owner && fchown(folder, owner->uid, owner->gid)) ||
	    fstat(folder, &status) || faccessat(folder, ".", W_OK, AT_EACCESS)) {
		error = error ? -error : errno;
		return fail(error, "cannot write to %s: %s. Choose another folder with --dir", path,
			    strerror(error));
	}
	if (flock(folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return fail(EBUSY,
			    "another recorder is writing to %s. Choose another folder with --dir",
			    path);

	*store = must_calloc(1, sizeof(**store));
	**store = (struct store){ .path = must_strdup(path),
				  .folder = take_fd(&folder),
				  .folder_status = status,
				  .day = -1,
				  .file = -1 };
	recover(*store);
	(*store)->finished_bytes = 0;
	return 0;
}

uint64_t store_close(struct store *store)
{
	finish_minute(store);

	uint64_t bytes = store->finished_bytes;

	close(store->folder);
	free(store->file_name);
	free(store->path);
	free(store);
	return bytes;
}
