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
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"

#define FINISHED_LEVEL 9
#define FOLDER_MODE 0750
#define FILE_MODE 0640
#define MAX_FILES_PER_MINUTE 10000
#define MERGE_NAME ".merging"

/* One event's files. */
struct stream {
	char event[EVENT_NAME_SIZE];
	int day, file; /* of the open minute, or -1 */
	char *file_name;
	off_t file_size;
	int64_t minute;
	char id[SUMMARY_ID_LENGTH + 1];
};

struct store {
	char *path;
	int folder;
	struct stat folder_status;
	uint64_t finished_bytes;
	bool has_unfinished; /* open files that could not be merged */
	VEC(struct stream) streams;
};

/* Whoever owns the archive owns what is in it. A recorder that may not chown keeps them. */
static void give_to_owner(const struct store *store, int fd)
{
	if (fchown(fd, store->folder_status.st_uid, store->folder_status.st_gid))
		log_debug("cannot change the owner of a file in %s: %m", store->path);
}

static int open_folder(const struct store *store, int parent, const char *name)
{
	bool is_new = !mkdirat(parent, name, FOLDER_MODE);

	if (!is_new && errno != EEXIST)
		return -errno;

	int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (folder < 0)
		return -errno;
	if (is_new)
		give_to_owner(store, folder);
	return folder;
}

/* The minute's day, or the named folder in it. */
static int open_day(const struct store *store, int64_t minute, const char *event_folder)
{
	autoclose int day = open_folder(store, store->folder, utc_text(minute, DAY_FORMAT).text);

	return day >= 0 && event_folder ? open_folder(store, day, event_folder) : take_fd(&day);
}

static int create_file(const struct store *store, int day, const char *name)
{
	int file = openat(day, name, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, FILE_MODE);

	if (file < 0)
		return -errno;
	give_to_owner(store, file);
	return file;
}

static bool file_has_id(int day, const char *name, const char *id)
{
	CLEANUP(segment_free) struct segment segment = {};
	autobuf struct buf bytes = {};

	if (read_file(day, name, O_NOFOLLOW | O_NONBLOCK, MAX_FRAME_BYTES, &bytes))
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
		/* A second import, or a crash came before the removal of the open file. */
		if (error == -EEXIST && file_has_id(day, name, summary->id))
			error = -EALREADY;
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

		if (!status && summary->slice_ns && !summary_continues(summary, &segment.summary))
			status = SEGMENT_BAD_SUMMARY;
		if (status || (status = segment_read(&segment, ALL_PARTS, profile)))
			return status;
		summary_merge(summary, &segment.summary);
		/* Where the rate changed, readers must allow for the heaviest samples. */
		summary->period = MAX(summary->period, segment.summary.period);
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
	int error = read_file(day, name, O_NOFOLLOW | O_NONBLOCK, MAX_FRAME_BYTES, &bytes);
	struct cursor rest = cursor_over(bytes.at, error ? 0 : bytes.len);

	profile_init(&profile);

	enum segment_status status = merge_segments(&rest, &summary, &profile);

	if (status == SEGMENT_TOO_NEW || status == SEGMENT_BOMB) {
		log_warning("%s in %s %s", name, store->path, segment_problem(status));
		return;
	}
	if (status)
		log_warning("%s in %s %s: its last %zu bytes are dropped", name, store->path,
			    segment_problem(status), rest.left);
	if (summary.slice_ns)
		error = segment_write(&summary, &profile, FINISHED_LEVEL, &merged)
				?: publish(store, day, &summary, &merged);
	if (!error || error == -EALREADY) {
		unlinkat(day, name, 0);
		return;
	}
	if (!store->has_unfinished)
		log_warning("cannot finish %s in %s: %s. It stays readable, and is tried again",
			    name, store->path, strerror(-error));
	store->has_unfinished = true;
}

static void finish_minute(struct store *store, struct stream *stream)
{
	if (stream->file >= 0)
		finish_file(store, stream->day, stream->file_name);
	close_at(&stream->file);
	close_at(&stream->day);
}

static int open_folder_of(const struct store *store, const struct summary *summary)
{
	autofree char *event_folder = must_asprintf(EVENT_FOLDER_PREFIX "%s", summary->event);

	/* An imported event may be spelt as cpu/cycles/. */
	for (char *slash = event_folder; (slash = strchr(slash, '/'));)
		*slash = '_';
	return open_day(store, summary->minute, summary_is_primary(summary) ? NULL : event_folder);
}

static int start_minute(const struct store *store, struct stream *stream,
			const struct summary *summary)
{
	uint8_t id[SUMMARY_ID_LENGTH / 2];

	if (getrandom(id, sizeof(id), GRND_INSECURE) != sizeof(id))
		return -errno;
	text_hex(stream->id, id, sizeof(id));
	free(stream->file_name);
	stream->file_name = must_asprintf(
		"%s-%s" OPEN_SUFFIX, utc_text(summary->minute, MINUTE_FORMAT).text, stream->id);
	stream->minute = summary->minute;
	stream->file_size = 0;
	stream->day = open_folder_of(store, summary);
	stream->file =
		stream->day < 0 ? stream->day : create_file(store, stream->day, stream->file_name);
	return MIN(stream->file, 0);
}

static struct stream *stream_of(struct store *store, const struct summary *summary)
{
	struct stream added = { .day = -1, .file = -1 };

	vec_each(stream, &store->streams)
		if (streq(stream->event, summary->event))
			return stream;
	memcpy(added.event, summary->event, sizeof(added.event));
	vec_push(&store->streams, added);
	return &vec_last(&store->streams);
}

static bool is_being_written(const struct store *store, const char *name)
{
	vec_each(stream, &store->streams)
		if (stream->file >= 0 && streq(stream->file_name, name))
			return true;
	return false;
}

static void recover(struct store *store)
{
	CLEANUP(catalog_free) catalog files = {};

	store->has_unfinished = false;
	catalog_list(store->path, ALL_TIME, &files);
	vec_each(file, &files) {
		if (!file->is_open || file->minute == MINUTE_UNKNOWN ||
		    is_being_written(store, basename(file->path)))
			continue;

		autoclose int day = open_day(store, file->minute, file->event_folder);

		if (day >= 0)
			finish_file(store, day, basename(file->path));
	}
}

int store_append(struct store *store, struct summary *summary, const struct segment_body *body)
{
	struct stream *stream = stream_of(store, summary);
	autobuf struct buf bytes = {};
	int error = 0;

	/* An event that has stopped does not wait for its next segment. */
	vec_each(other, &store->streams)
		if (other->minute < summary->minute)
			finish_minute(store, other);
	if (stream->file < 0 || summary->minute != stream->minute) {
		finish_minute(store, stream);
		error = start_minute(store, stream, summary);
	}
	memcpy(summary->id, stream->id, sizeof(summary->id));
	if (error || (error = segment_join(summary, body, OPEN_LEVEL, &bytes)))
		return error;
	error = write_all(stream->file, bytes.at, bytes.len);
	if (error) {
		if (ftruncate(stream->file, stream->file_size))
			finish_minute(store, stream); /* nothing may follow a torn segment */
		return error;
	}
	/* The disk works, so once a minute is the time to catch up. */
	if (store->has_unfinished && !stream->file_size)
		recover(store);
	stream->file_size += (off_t)bytes.len;
	return 0;
}

int store_add_finished(struct store *store, const struct summary *summary, struct profile *profile)
{
	autobuf struct buf bytes = {};
	int error = segment_write(summary, profile, FINISHED_LEVEL, &bytes);
	autoclose int day = error ?: open_folder_of(store, summary);

	return day < 0 ? day : publish(store, day, summary, &bytes);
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
				  .folder_status = status };
	recover(*store);
	(*store)->finished_bytes = 0;
	return 0;
}

int store_folder(const struct store *store)
{
	return store->folder;
}

uint64_t store_close(struct store *store)
{
	vec_each(stream, &store->streams) {
		finish_minute(store, stream);
		free(stream->file_name);
	}
	if (store->has_unfinished)
		recover(store);

	uint64_t bytes = store->finished_bytes;

	close(store->folder);
	vec_free(&store->streams);
	free(store->path);
	free(store);
	return bytes;
}
