/* As in the store, all paths are taken from the folder's descriptor, and no link is followed. */
#include "store/archive/retention.h"

#include <sys/stat.h>

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "store/archive/block_sweep.h"
#include "store/archive/expiry.h"
#include "store/archive/free_space.h"
#include "store/archive/timed_names.h"
#include "store/format/format.h"

/* A full disk never costs the archive its last hour, which may show who filled the disk. */
#define SPARED_TIME HOUR
#define LONGEST_PATIENCE HOUR
/* An empty file in a day that lies in the future. Its mtime is when the recorder noticed that. */
#define NOTICE_NAME ".noticed"
/*
 * An archive at its limit loses a file each minute, so deletions are logged as occasional totals.
 */
#define LOG_INTERVAL HOUR
#define FILES_TOLD_AT_ONCE 500

/* What is known about one day. It is cached, so that an unchanged day is not listed again. */
struct day_total {
	int64_t day;
	struct timespec changed;
	int64_t noticed; /* 0 unless the day lies in the future */
	uint64_t bytes;	 /* with its blocks */
	int64_t newest;
	span_vec written; /* its files' `aged_from` times, the oldest first */
};

struct minute_file {
	int folder;
	char *name;
	int64_t minute;
	/* When its age starts. For an import of old samples, that is the time of the import. */
	int64_t aged_from;
	uint64_t bytes;
};

struct day_listing {
	VEC(int) folders; /* the day's own, then its events' */
	name_vec event_folders;
	VEC(struct minute_file) files;
};

/* What is still to be deleted. */
struct excess {
	int64_t older_than;
	struct time_span young; /* files of this time are young, whatever the clock says now */
	uint64_t of_size, of_floor;
	int64_t spared_from, future_spared_from;
};

static void free_listing(struct day_listing *listing)
{
	vec_each(folder, &listing->folders)
		close(*folder);
	vec_each(file, &listing->files)
		free(file->name);
	vec_free(&listing->folders);
	vec_free(&listing->files);
	name_vec_free(&listing->event_folders);
}

static bool is_minute_name(const char *name, int64_t *minute)
{
	const char *rest = name_after_time(name, MINUTE_FORMAT, minute);

	if (rest && *rest == '-')
		rest += 1 + strspn(rest + 1, "0123456789");
	return rest && streq(rest, FINISHED_SUFFIX);
}

static int64_t time_written(const struct stat *status)
{
	return MIN(MAX(status->st_mtime, 0), (INT64_MAX - DAY) / SECOND) * SECOND;
}

static bool list_minutes(int parent, const char *path, struct day_listing *listing)
{
	CLEANUP(name_vec_free) name_vec names = {};
	int folder = openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	bool is_day = !listing->folders.len;
	struct stat status;
	int64_t minute;

	if (folder < 0)
		return false;
	vec_push(&listing->folders, folder);
	list_directory(folder, ".", &names);
	vec_each(name, &names) {
		if (is_day && starts_with(*name, EVENT_FOLDER_PREFIX))
			vec_push(&listing->event_folders, must_strdup(*name));
		if (!is_minute_name(*name, &minute) ||
		    fstatat(folder, *name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode))
			continue;

		vec_push(&listing->files,
			 (struct minute_file){ folder, must_strdup(*name), minute,
					       MAX(minute + MINUTE, time_written(&status)),
					       status.st_blocks * 512 });
	}
	return true;
}

static int open_day(int archive, int64_t day)
{
	return openat(archive, utc_text(day, DAY_FORMAT).text,
		      O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void list_day(int archive, const struct day_total *total, struct day_listing *listing)
{
	if (list_minutes(archive, utc_text(total->day, DAY_FORMAT).text, listing))
		vec_each(name, &listing->event_folders)
			list_minutes(listing->folders.at[0], *name, listing);
	vec_each(file, &listing->files)
		file->aged_from = total->noticed ?: file->aged_from;
}

/*
 * Either the clock was ahead when a future day was written, or it is behind now. In both cases
 * the day is older than what is written next, so it ages from when it was first seen.
 */
static int64_t time_noticed(int day, int64_t now)
{
	const struct timespec times[2] = { { now / SECOND }, { now / SECOND } };
	struct stat status;

	if (!fstatat(day, NOTICE_NAME, &status, AT_SYMLINK_NOFOLLOW) &&
	    time_written(&status) <= now)
		return time_written(&status) ?: 1;
	unlinkat(day, NOTICE_NAME, 0);

	autoclose int notice =
		openat(day, NOTICE_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);

	futimens(notice, times);
	return now / SECOND * SECOND ?: 1;
}

static int compare_ages(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct minute_file *)a)->aged_from,
		       ((const struct minute_file *)b)->aged_from);
}

static struct day_total add_up(int archive, int64_t day, struct timespec changed, int64_t now)
{
	CLEANUP(free_listing) struct day_listing listing = {};
	autoclose int folder = open_day(archive, day);
	struct day_total total = { day, changed, day > now ? time_noticed(folder, now) : 0 };

	if (!total.noticed)
		unlinkat(folder, NOTICE_NAME, 0);
	list_day(archive, &total, &listing);
	vec_sort(&listing.files, compare_ages, NULL);
	vec_each(file, &listing.files) {
		total.bytes += file->bytes;
		total.newest = MAX(total.newest, file->minute);
		if (total.written.len &&
		    file->aged_from - vec_last(&total.written).end <= USUAL_GAP)
			vec_last(&total.written).end = file->aged_from;
		else
			vec_push(&total.written,
				 (struct time_span){ file->aged_from, file->aged_from });
	}
	total.bytes += blocks_size(folder);
	return total;
}

static struct day_total total_of(struct retention *retention, int64_t day, struct timespec changed,
				 int64_t now)
{
	struct day_total total = {};

	vec_each(known, &retention->days) {
		if (known->day != day || known->changed.tv_sec != changed.tv_sec ||
		    known->changed.tv_nsec != changed.tv_nsec || known->noticed > now ||
		    !known->noticed != (day <= now))
			continue;
		SWAP(total, *known);
		return total;
	}
	return add_up(retention->folder, day, changed, now);
}

static void free_days(struct retention *retention)
{
	vec_each(total, &retention->days)
		vec_free(&total->written);
	vec_free(&retention->days);
}

/* A day in the future is deleted just before the day on which it was noticed. */
static int64_t place_in_order(const struct day_total *total)
{
	return total->noticed ? total->noticed / DAY * DAY - 1 : total->day;
}

static int compare_days(const void *a, const void *b, void *context)
{
	const struct day_total *left = a, *right = b;

	return COMPARE(place_in_order(left), place_in_order(right))
		       ?: COMPARE(left->day, right->day);
}

/* Brings the days' totals up to date, and returns the archive's size in bytes. */
static uint64_t survey(struct retention *retention, int64_t now)
{
	CLEANUP(name_vec_free) name_vec names = {};
	typeof(retention->days) days = {};
	uint64_t bytes = 0;
	struct stat status;
	int64_t day;

	list_directory(retention->folder, ".", &names);
	vec_each(name, &names) {
		const char *rest = name_after_time(*name, DAY_FORMAT, &day);

		if (!rest || *rest ||
		    fstatat(retention->folder, *name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		vec_push(&days, total_of(retention, day, status.st_ctim, now));
		bytes += vec_last(&days).bytes;
	}
	vec_sort(&days, compare_days, NULL);
	free_days(retention);
	retention->days = days;
	return bytes;
}

static bool has_own_header(const struct minute_file *file)
{
	autoclose int fd =
		openat(file->folder, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct frame_header header = {};

	read_at(fd, &header, sizeof(header), 0);
	return header.magic == SKIPPABLE_MAGIC &&
	       !memcmp(header.tag, FRAME_TAG, sizeof(header.tag));
}

static int compare_minutes(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct minute_file *)a)->minute,
		       ((const struct minute_file *)b)->minute);
}

static int64_t spared_from(const struct excess *excess, const struct day_total *total)
{
	return total->noticed ? excess->future_spared_from : excess->spared_from;
}

/* Returns why the file must be deleted, or DELETION_CAUSE_COUNT if it stays. */
static enum deletion_cause cause_to_delete(const struct minute_file *file,
					   const struct day_total *total,
					   const struct excess *excess)
{
	bool is_young =
		file->aged_from >= excess->young.start && file->aged_from < excess->young.end;

	if (file->aged_from < excess->older_than && !is_young)
		return TOO_OLD;
	if (excess->of_size)
		return TOO_LARGE;
	return excess->of_floor && file->minute < spared_from(excess, total) ? DISK_TOO_FULL
									     : DELETION_CAUSE_COUNT;
}

static void note_deletion(struct deletions *deletions, int64_t minute)
{
	deletions->first = deletions->files ? MIN(deletions->first, minute) : minute;
	deletions->last = deletions->files ? MAX(deletions->last, minute) : minute;
	deletions->files++;
}

static void tell_of_deletions(struct retention *retention, bool is_last_chance)
{
	static const char *const causes[DELETION_CAUSE_COUNT] = {
		[TOO_OLD] = "they are older than --keep",
		[TOO_LARGE] = "the archive is larger than --max-size",
		[DISK_TOO_FULL] = "the disk has less free space than --min-free",
	};

	for (enum deletion_cause cause = 0; cause < DELETION_CAUSE_COUNT; cause++) {
		struct deletions *untold = &retention->deletions[cause];

		if (!untold->files || (!is_last_chance && monotonic_now() < untold->quiet_until &&
				       untold->files < FILES_TOLD_AT_ONCE))
			continue;
		(cause == DISK_TOO_FULL ? log_warning : log_info)(
			"the oldest minutes are deleted, since %s: %lu file%s from %s to %s",
			causes[cause], untold->files, plural(untold->files),
			time_text(untold->first).text, time_text(untold->last + MINUTE).text);
		*untold = (struct deletions){ .quiet_until = monotonic_now() + LOG_INTERVAL };
	}
}

static void count_as_freed(struct excess *excess, uint64_t bytes)
{
	excess->of_size -= MIN(excess->of_size, bytes);
	excess->of_floor -= MIN(excess->of_floor, bytes);
}

static void trim_day(struct retention *retention, struct day_total *total, struct excess *excess)
{
	CLEANUP(free_listing) struct day_listing listing = {};
	autovec minute_vec kept = {};
	size_t deleted = 0;

	list_day(retention->folder, total, &listing);
	if (!listing.folders.len)
		return;

	int day = listing.folders.at[0];

	vec_sort(&listing.files, compare_minutes, NULL);
	vec_each(file, &listing.files) {
		enum deletion_cause cause = cause_to_delete(file, total, excess);

		if (cause == DELETION_CAUSE_COUNT || !has_own_header(file) ||
		    unlinkat(file->folder, file->name, 0)) {
			vec_push(&kept, file->minute);
			continue;
		}
		deleted++;
		note_deletion(&retention->deletions[cause], file->minute);
		count_as_freed(excess, file->bytes);
		/* The blocks of an hour that has gone may free enough. */
		if (file < &vec_last(&listing.files) && file[1].minute / HOUR > file->minute / HOUR)
			count_as_freed(excess, blocks_sweep(day, &kept, file[1].minute, true));
	}
	count_as_freed(excess, blocks_sweep(day, &kept, INT64_MAX, deleted));
	if (deleted)
		total->changed = (struct timespec){};
	if (deleted == listing.files.len) {
		unlinkat(day, NOTICE_NAME, 0);
		unlinkat(day, MERGE_NAME, 0);
	}
	/* These fail on a folder that still holds anything. */
	vec_each(name, &listing.event_folders)
		unlinkat(day, *name, AT_REMOVEDIR);
	unlinkat(retention->folder, utc_text(total->day, DAY_FORMAT).text, AT_REMOVEDIR);
}

static int64_t oldest_of(const struct day_total *total)
{
	return total->written.len ? total->written.at->start : INT64_MAX;
}

static void find_expired(struct retention *retention, int64_t now, struct excess *excess)
{
	int64_t keep = retention->limits.max_age;
	/* If the clock was behind at the start, it has dated this run's first minutes too early. */
	int64_t steady_now =
		retention->started + clock_read(CLOCK_BOOTTIME) - retention->started_since_boot;
	autovec span_vec written = {};
	bool doubts = false;

	vec_each(total, &retention->days)
		vec_each(span, &total->written)
			vec_push(&written, *span);
	excess->older_than = expiry_limit(&written, now, keep);
	excess->young = (struct time_span){ MAX(retention->started, steady_now - keep),
					    steady_now + USUAL_GAP };
	vec_each(span, &written)
		doubts |= span->end >= excess->older_than &&
			  MAX(span->start, excess->older_than) < now - keep - HOUR;
	if (doubts && !retention->doubts_ages)
		log_warning(
			"by the clock, some minutes are older than --keep. They stay until more "
			"is recorded, since the gap after them may come from a wrong clock");
	retention->doubts_ages = doubts;
}

static int64_t newest_minute(const struct retention *retention, bool of_future)
{
	int64_t newest = 0;

	vec_each(total, &retention->days)
		if (!total->noticed == !of_future)
			newest = MAX(newest, total->newest);
	return newest;
}

static void warn_of_future(struct retention *retention)
{
	int64_t newest = newest_minute(retention, true);

	if (newest && !retention->has_future)
		log_warning(
			"the archive has minutes up to %s, so the clock is or was wrong. They age "
			"from when they were first seen",
			time_text(newest).text);
	retention->has_future = newest;
}

static uint64_t bytes_below_floor(const struct retention *retention)
{
	uint64_t floor = retention->limits.min_free_bytes;
	double share = retention->limits.min_free_share;
	struct statvfs disk;

	/* Some file systems have no size, and say so with zeroes. */
	if ((!floor && !share) || fstatvfs(retention->folder, &disk) || !disk.f_blocks)
		return 0;
	if (share)
		floor = (uint64_t)(share * (double)disk.f_blocks) * disk.f_frsize;
	else if (floor == DEFAULT_FREE_BYTES)
		floor = default_free_floor(&disk);
	return floor - MIN(floor, disk.f_bavail * disk.f_frsize);
}

bool retention_is_below_floor(struct retention *retention)
{
	uint64_t missing = bytes_below_floor(retention);

	if (missing <= retention->freeing.missing_when_done)
		retention->freeing = (struct freeing){};
	return missing;
}

/*
 * Pauses deleting until the space shows up as free. Some file systems free it late, and a snapshot
 * may hold it for good. Deleting more would not help in either case.
 */
static void await_freeing(struct freeing *freeing, uint64_t missing, uint64_t deleted)
{
	freeing->missing_when_done = missing - deleted / 2;
	freeing->patience = MIN(MAX(2 * freeing->patience, MINUTE), LONGEST_PATIENCE);
	freeing->awaited_until = monotonic_now() + freeing->patience;
}

void retention_enforce(struct retention *retention)
{
	const struct retention_limits *limits = &retention->limits;

	if (!limits->max_age && !limits->max_bytes && !limits->min_free_bytes &&
	    !limits->min_free_share)
		return;

	int64_t now = clock_read(CLOCK_REALTIME);
	uint64_t bytes = survey(retention, now);
	uint64_t missing = monotonic_now() < retention->freeing.awaited_until
				   ? 0
				   : bytes_below_floor(retention);
	/*
	 * The spared hour ends at the newest minute, since the clock runs on while the disk is
	 * full.
	 */
	struct excess excess = {
		.of_size = limits->max_bytes ? bytes - MIN(bytes, limits->max_bytes) : 0,
		.of_floor = missing,
		.spared_from = MIN(newest_minute(retention, false), now) - SPARED_TIME,
		.future_spared_from = newest_minute(retention, true) - SPARED_TIME,
	};

	warn_of_future(retention);
	if (limits->max_age)
		find_expired(retention, now, &excess);
	vec_each(total, &retention->days)
		if (!total->written.len || oldest_of(total) < excess.older_than || excess.of_size ||
		    (excess.of_floor && total->day < spared_from(&excess, total)))
			trim_day(retention, total, &excess);
	tell_of_deletions(retention, false);
	if (excess.of_floor < missing)
		await_freeing(&retention->freeing, missing, missing - excess.of_floor);
}

void retention_init(struct retention *retention, int folder, struct retention_limits limits)
{
	*retention = (struct retention){ folder, limits, .started = clock_read(CLOCK_REALTIME),
					 .started_since_boot = clock_read(CLOCK_BOOTTIME) };
}

void retention_free(struct retention *retention)
{
	tell_of_deletions(retention, true);
	free_days(retention);
}
