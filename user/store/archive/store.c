/*
 * The folder may belong to a user while the recorder is root. So all paths are
 * taken from its descriptor, no link is followed, and no file is overwritten.
 */
#include "store/archive/store.h"

#include <errno.h>
#include <linux/random.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "model/waits.h"
#include "store/archive/catalog.h"

#define FINISHED_LEVEL 9
#define MAX_FILES_PER_MINUTE 10000

/* The state of one event's open file. */
struct stream {
	char event[EVENT_NAME_SIZE];
	int file;	    /* the descriptor of the open file, or -1 */
	char *event_folder; /* or NULL */
	char *file_name;
	off_t file_size;
	int64_t minute;
	char id[METADATA_ID_LENGTH + 1];
	uint64_t seen, stored; /* the totals of the segments that were written to it */
	uint64_t destroyed;    /* samples that no metadata has counted as lost yet */
};

struct store {
	struct home home;
	struct store_totals totals;
	bool has_unfinished; /* whether some open file could not be merged */
	VEC(struct stream) streams;
};

/* New files belong to the archive's owner. A recorder that may not chown keeps them as its own. */
static void give_to_owner(const struct store *store, int fd)
{
	struct file_owner owner = home_owner(&store->home);

	if (fchown(fd, owner.uid, owner.gid))
		log_debug("cannot change the owner of a file in %s: %m", store->home.path);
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

/*
 * Opens the folder of the minute's day, or the event's folder within it, and creates it if needed.
 */
static int open_day(const struct store *store, int64_t minute, const char *event_folder)
{
	autoclose int day =
		open_folder(store, store->home.folder, utc_text(minute, DAY_FORMAT).text);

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

	return !segment_open(&file, &segment) && streq(segment.metadata.id, id);
}

static int rename_without_replacing(int day, const char *from, const char *to)
{
	if (!renameat2(day, from, day, to, RENAME_NOREPLACE))
		return 0;
	/* NFS and some other file systems do not support RENAME_NOREPLACE. */
	return errno == EINVAL && !linkat(day, from, day, to, 0) ? 0 : -errno;
}

static int publish(struct store *store, int day, const struct metadata *metadata,
		   const struct buf *bytes)
{
	unlinkat(day, MERGE_NAME, 0);

	autoclose int file = create_file(store, day, MERGE_NAME);
	int error = file < 0 ? file : write_all(file, bytes->at, bytes->len);

	if (!error)
		error = fsync(file) ? -errno : -EEXIST;
	for (int i = 0; error == -EEXIST && i < MAX_FILES_PER_MINUTE; i++) {
		autofree char *name = must_asprintf("%s%s%.0d" FINISHED_SUFFIX,
						    utc_text(metadata->minute, MINUTE_FORMAT).text,
						    i ? "-" : "", i);

		error = rename_without_replacing(day, MERGE_NAME, name);
		/*
		 * The same minute was imported before, or a crash kept its open file from being
		 * removed.
		 */
		if (error == -EEXIST && file_has_id(day, name, metadata->id))
			error = -EALREADY;
	}
	unlinkat(day, MERGE_NAME, 0);
	if (error)
		return error;
	store->totals.finished_bytes += bytes->len;
	return fsync(day) && errno != EINVAL ? -errno : 0;
}

/* Reads segments up to the first bad one. `rest` is left at that one. */
static enum segment_status merge_segments(struct cursor *rest, struct metadata *metadata,
					  struct profile *profile, struct row_stash *stash)
{
	while (rest->left) {
		CLEANUP(segment_free) struct segment segment;
		struct cursor next = *rest;
		enum segment_status status = segment_open(&next, &segment);

		if (!status && metadata->slice_ns &&
		    !metadata_continues(metadata, &segment.metadata))
			status = SEGMENT_BAD_METADATA;
		if (status || (status = segment_read(&segment, ALL_SECTIONS, profile)))
			return status;
		metadata_merge(metadata, &segment.metadata);
		row_stash_take(stash, profile, metadata->counters.len);
		/* If the sampling rate changed, readers must allow for the heaviest samples. */
		metadata->period = MAX(metadata->period, segment.metadata.period);
		*rest = next;
	}
	return SEGMENT_OK;
}

static void count_destroyed(struct store *store, struct stream *stream, uint64_t seen,
			    uint64_t stored)
{
	stream->destroyed += stream->seen - MIN(stream->seen, seen);
	if (!streq(stream->event, LOCK_WAIT_EVENT) && !event_is_of_waits(stream->event))
		store->totals.destroyed += stream->stored - MIN(stream->stored, stored);
	stream->seen = seen;
	stream->stored = stored;
}

static void add_loss(struct metadata *metadata, uint64_t samples)
{
	metadata->seen += samples;
	metadata->lost[LOST_WRITE_FAILED] += samples;
}

/*
 * Reads an open file through a new descriptor. The writer's own is write-only, because on 9p, Linux
 * 6.12 garbles appends to a file that is open for reading too. A deleted file that a network file
 * system has already dropped reads as empty.
 */
static int read_back(int file, struct buf *bytes)
{
	autofree char *path = must_asprintf("/proc/self/fd/%d", file);
	int error = read_file(AT_FDCWD, path, 0, MAX_FRAME_BYTES, bytes);
	struct stat status;
	bool is_deleted = fstat(file, &status) || !status.st_nlink;

	return is_deleted && (error == -ENOENT || error == -ESTALE) ? 0 : error;
}

/*
 * Merges an open file into a finished one, and removes it. `stream` is NULL for a file that is no
 * longer being written. On failure the open file stays.
 */
static int finish_file(struct store *store, int day, const char *name, int file,
		       struct stream *stream)
{
	CLEANUP(metadata_free) struct metadata metadata = {};
	CLEANUP(profile_free) struct profile profile;
	CLEANUP(row_stash_free) struct row_stash stash = {};
	CLEANUP(segment_body_free) struct segment_body body = {};
	autobuf struct buf bytes = {}, merged = {};
	int error = stream ? read_back(file, &bytes) : read_all(file, MAX_FRAME_BYTES, &bytes);
	struct cursor rest = cursor_over(bytes.at, error ? 0 : bytes.len);

	profile_init(&profile);

	enum segment_status status = merge_segments(&rest, &metadata, &profile, &stash);

	if (status == SEGMENT_TOO_NEW || status == SEGMENT_BOMB) {
		log_warning("%s in %s %s", name, store->home.path, segment_problem(status));
		return 0;
	}
	if (status)
		log_warning("%s in %s %s: its last %zu bytes are dropped", name, store->home.path,
			    segment_problem(status), rest.left);
	/* Packing is when the recorder takes the most memory. */
	vec_free(&bytes);
	if (stream && !error) {
		count_destroyed(store, stream, metadata.seen, metadata.stored);
		add_loss(&metadata, stream->destroyed);
	}
	if (metadata.slice_ns)
		error = segment_pack_stashed(&metadata, &profile, &stash, FINISHED_LEVEL, &body) ?: segment_join(&metadata, &body, FINISHED_LEVEL, &merged)
				?: publish(store, day, &metadata, &merged);
	if (error && error != -EALREADY)
		return error;
	if (stream && metadata.slice_ns)
		stream->destroyed = 0;
	unlinkat(day, name, 0);
	return 0;
}

static void finish_later(struct store *store, const char *name, int error)
{
	if (!store->has_unfinished)
		log_warning("cannot finish %s in %s: %s. It stays readable, and is tried again",
			    name, store->home.path, strerror(-error));
	store->has_unfinished = true;
}

/* Returns whether the open file is still at its path. `held` gets the file's status. */
static bool is_in_place(const struct store *store, const struct stream *stream, struct stat *held)
{
	autofree char *path = must_asprintf("%s/%s/%s", utc_text(stream->minute, DAY_FORMAT).text,
					    stream->event_folder ?: ".", stream->file_name);
	struct stat named;

	return !fstat(stream->file, held) &&
	       !fstatat(store->home.folder, path, &named, AT_SYMLINK_NOFOLLOW) &&
	       is_same_file(held, &named);
}

/*
 * Finishes and closes the stream's open file. If the merge fails but the file is still in place, it
 * is tried again later. If the descriptor is all that is left, it stays open, and this fails.
 */
static int finish_minute(struct store *store, struct stream *stream)
{
	if (stream->file < 0)
		return 0;

	autoclose int day = open_day(store, stream->minute, stream->event_folder);
	int error =
		day < 0 ? day : finish_file(store, day, stream->file_name, stream->file, stream);
	struct stat status;

	if (error && !is_in_place(store, stream, &status))
		return error;
	if (error)
		finish_later(store, stream->file_name, error);
	close_at(&stream->file);
	return 0;
}

/* Finishes the open file early if someone has changed it. The minute continues in a new file. */
static int save_if_disturbed(struct store *store, struct stream *stream)
{
	struct stat status;

	if (stream->file < 0 ||
	    (is_in_place(store, stream, &status) && status.st_size == stream->file_size))
		return 0;

	uint64_t written = stream->stored;
	int error = finish_minute(store, stream);

	if (!error)
		log_warning("%s in %s was deleted, moved or changed. %lu of its %lu samples are "
			    "saved",
			    stream->file_name, store->home.path, stream->stored, written);
	return error;
}

/* Returns the name of the event's folder, or NULL for a recording's first event. */
static char *event_folder_of(const struct metadata *metadata)
{
	if (metadata_is_primary(metadata))
		return NULL;

	char *name = must_asprintf(EVENT_FOLDER_PREFIX "%s", metadata->event);

	/* An imported event may be spelt as cpu/cycles/. */
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '_';
	return name;
}

static int start_minute(const struct store *store, struct stream *stream,
			const struct metadata *metadata)
{
	uint8_t id[METADATA_ID_LENGTH / 2];

	if (getrandom(id, sizeof(id), GRND_INSECURE) != sizeof(id))
		return -errno;
	text_hex(stream->id, id, sizeof(id));
	free(stream->file_name);
	stream->file_name = must_asprintf(
		"%s-%s" OPEN_SUFFIX, utc_text(metadata->minute, MINUTE_FORMAT).text, stream->id);
	stream->minute = metadata->minute;
	stream->file_size = 0;
	stream->seen = stream->stored = 0;
	free(stream->event_folder);
	stream->event_folder = event_folder_of(metadata);

	autoclose int day = open_day(store, stream->minute, stream->event_folder);

	stream->file = day < 0 ? day : create_file(store, day, stream->file_name);
	return MIN(stream->file, 0);
}

static struct stream *stream_of(struct store *store, const struct metadata *metadata)
{
	struct stream added = { .file = -1 };

	vec_each(stream, &store->streams)
		if (streq(stream->event, metadata->event))
			return stream;
	memcpy(added.event, metadata->event, sizeof(added.event));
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
	catalog_list(store->home.path, ALL_TIME, &files);
	vec_each(file, &files) {
		if (!file->is_open || file->minute == MINUTE_UNKNOWN ||
		    is_being_written(store, basename(file->path)))
			continue;

		const char *name = basename(file->path);
		autoclose int day = open_day(store, file->minute, file->event_folder);
		autoclose int left =
			openat(day, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
		int error = left < 0 ? -errno : finish_file(store, day, name, left, NULL);

		if (day >= 0 && error && error != -ENOENT)
			finish_later(store, name, error);
	}
}

int store_append(struct store *store, struct metadata *metadata, const struct segment_body *body)
{
	struct stream *stream = stream_of(store, metadata);
	autobuf struct buf bytes = {};
	int error = home_restore(&store->home);

	vec_each(each, &store->streams) {
		error = error ?: save_if_disturbed(store, each);
		/*
		 * Finish other events' old minutes too, since an event may never get another
		 * segment.
		 */
		if (!error && each->minute < metadata->minute)
			error = finish_minute(store, each);
	}
	if (!error && (stream->file < 0 || metadata->minute != stream->minute))
		error = finish_minute(store, stream) ?: start_minute(store, stream, metadata);
	add_loss(metadata, stream->destroyed);
	stream->destroyed = 0;
	memcpy(metadata->id, stream->id, sizeof(metadata->id));
	if (error || (error = segment_join(metadata, body, OPEN_LEVEL, &bytes)))
		return error;
	error = write_all(stream->file, bytes.at, bytes.len);
	if (error) {
		if (ftruncate(stream->file, stream->file_size))
			finish_minute(store, stream); /* nothing may follow a torn segment */
		return error;
	}
	/* The disk works again. Retry the unfinished files, but only once a minute. */
	if (store->has_unfinished && !stream->file_size)
		recover(store);
	stream->file_size += (off_t)bytes.len;
	stream->seen += metadata->seen;
	stream->stored += metadata->stored;
	return 0;
}

int store_add_finished(struct store *store, const struct metadata *metadata,
		       struct profile *profile)
{
	autobuf struct buf bytes = {};
	int error = segment_write(metadata, profile, FINISHED_LEVEL, &bytes);
	autofree char *event_folder = event_folder_of(metadata);
	autoclose int day = error ?: open_day(store, metadata->minute, event_folder);

	return day < 0 ? day : publish(store, day, metadata, &bytes);
}

int store_open(const char *path, const struct file_owner *owner, struct store **store)
{
	struct home home;
	int error = home_open(path, owner, &home);

	if (error)
		return error;
	*store = must_calloc(1, sizeof(**store));
	(*store)->home = home;
	recover(*store);
	(*store)->totals.finished_bytes = 0;
	return 0;
}

int store_folder(const struct store *store)
{
	return store->home.folder;
}

struct store_totals store_close(struct store *store)
{
	vec_each(stream, &store->streams) {
		int error = stream->file < 0 ? 0 : home_restore(&store->home);

		error = error ?: save_if_disturbed(store, stream);
		if (error || finish_minute(store, stream))
			count_destroyed(store, stream, 0, 0);
		close_at(&stream->file);
		free(stream->event_folder);
		free(stream->file_name);
	}
	if (store->has_unfinished)
		recover(store);

	struct store_totals totals = store->totals;

	home_close(&store->home);
	vec_free(&store->streams);
	free(store);
	return totals;
}
