#include "store/retention/retention.h"

#include <sys/stat.h>

#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "store/archive/expiry.h"
#include "store/archive/free_space.h"
#include "store/archive/timed_names.h"
#include "store/format/format.h"
#include "store/retention/block_sweep.h"
#include "store/retention/thinning.h"

/* A full disk never costs the archive its last hour, which may show who filled the disk. */
#define SPARED_TIME HOUR
#define LONGEST_PATIENCE HOUR
/* All older time is thinned as far as it can be, before any of this is. */
#define RECENT_TIME DAY
/* Readers and the compactor may hold thinning up for so long. */
#define LONGEST_HOLDUP (10 * MINUTE)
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
	time_span_vec written; /* its files' `aged_from` times, the oldest first */
	unsigned spent_steps;  /* a bit for each enum thinning_step that has nothing more to free */
};

/* What is still to be deleted. */
struct excess {
	int64_t older_than;
	struct time_span young; /* files of this time are young, whatever the clock says now */
	uint64_t of_size, of_floor, freed;
	int64_t spared_from, future_spared_from;
};

static struct day_listing list_day(int archive, const struct day_total *total)
{
	struct day_listing listing = day_list(archive, total->day);

	vec_each(file, &listing.files)
		file->aged_from = total->noticed ?: file->aged_from;
	return listing;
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

/* A thinned block ages from its end, but stands for all that was written in its time. */
static struct time_span time_of_writing(const struct kept_file *file)
{
	return (struct time_span){ file->aged_from - span_length(file->span) + MINUTE,
				   file->aged_from };
}

static int compare_ages(const void *a, const void *b, void *context)
{
	return COMPARE(time_of_writing(a).start, time_of_writing(b).start);
}

static struct day_total add_up(int archive, int64_t day, struct timespec changed, int64_t now)
{
	autoclose int folder = day_open(archive, day);
	struct day_total total = { day, changed, day > now ? time_noticed(folder, now) : 0 };

	if (!total.noticed)
		unlinkat(folder, NOTICE_NAME, 0);

	CLEANUP(day_listing_free) struct day_listing listing = list_day(archive, &total);

	vec_sort(&listing.files, compare_ages, NULL);
	vec_each(file, &listing.files) {
		struct time_span written = time_of_writing(file);

		total.bytes += file->bytes;
		total.newest = MAX(total.newest, file->span.end - MINUTE);
		if (total.written.len && written.start - vec_last(&total.written).end <= USUAL_GAP)
			vec_last(&total.written) = span_around(vec_last(&total.written), written);
		else
			vec_push(&total.written, written);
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

static int64_t spared_from(const struct excess *excess, const struct day_total *total)
{
	return total->noticed ? excess->future_spared_from : excess->spared_from;
}

/* Returns why the file must be deleted, or DELETION_CAUSE_COUNT if it stays. */
static enum deletion_cause cause_to_delete(const struct kept_file *file,
					   const struct day_total *total,
					   const struct excess *excess)
{
	bool is_young =
		file->aged_from >= excess->young.start && file->aged_from < excess->young.end;

	if (file->aged_from < excess->older_than && !is_young)
		return TOO_OLD;
	if (excess->of_size)
		return TOO_LARGE;
	return excess->of_floor && file->span.end - MINUTE < spared_from(excess, total)
		       ? DISK_TOO_FULL
		       : DELETION_CAUSE_COUNT;
}

static void note_deletions(struct deletions *deletions, uint64_t files, struct time_span span)
{
	deletions->files += files;
	if (files)
		span_include(&deletions->span, span);
}

static void tell_of_deletions(struct retention *retention, bool is_last_chance)
{
	static const char *const causes[DELETION_CAUSE_COUNT] = {
		[THINNED] = "the oldest detail is thinned, since the archive is at its limit",
		[TOO_OLD] = "the oldest minutes are deleted, since they are older than --keep",
		[TOO_LARGE] = "the oldest minutes are deleted, since the archive is larger than "
			      "--max-size",
		[DISK_TOO_FULL] = "the oldest minutes are deleted, since the disk has less free "
				  "space than --min-free",
	};

	for (enum deletion_cause cause = 0; cause < DELETION_CAUSE_COUNT; cause++) {
		struct deletions *untold = &retention->deletions[cause];

		if (!untold->files || (!is_last_chance && monotonic_now() < untold->quiet_until &&
				       untold->files < FILES_TOLD_AT_ONCE))
			continue;
		(cause == DISK_TOO_FULL ? log_warning : log_info)(
			"%s: %lu file%s from %s to %s", causes[cause], untold->files,
			plural(untold->files), time_text(untold->span.start).text,
			time_text(untold->span.end).text);
		*untold = (struct deletions){ .quiet_until = monotonic_now() + LOG_INTERVAL };
	}
}

static void count_as_freed(struct excess *excess, uint64_t bytes)
{
	excess->freed += bytes;
	excess->of_size -= MIN(excess->of_size, bytes);
	excess->of_floor -= MIN(excess->of_floor, bytes);
}

static void trim_day(struct retention *retention, struct day_total *total, struct excess *excess)
{
	CLEANUP(day_listing_free) struct day_listing listing = list_day(retention->folder, total);
	autovec minute_vec kept = {};
	size_t deleted = 0;

	if (!listing.folders.len)
		return;

	int day = listing.folders.at[0];

	vec_each(file, &listing.files) {
		enum deletion_cause cause = cause_to_delete(file, total, excess);

		if (cause == DELETION_CAUSE_COUNT || !kept_file_delete(file)) {
			vec_push(&kept, file->span.start);
			continue;
		}
		deleted++;
		note_deletions(&retention->deletions[cause], 1, file->span);
		count_as_freed(excess, file->bytes);
		/* The blocks of an hour that has gone may free enough. */
		if (file < &vec_last(&listing.files) &&
		    file[1].span.start / HOUR > file->span.start / HOUR)
			count_as_freed(excess, blocks_sweep(day, &kept, file[1].span.start, true));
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
	autovec time_span_vec written = {};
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

static void take_step(struct retention *retention, struct thinning *thinning,
		      enum thinning_step step, int64_t until)
{
	vec_each(total, &retention->days) {
		if (!thinning->wanted_bytes || thinning->was_held_up)
			return;
		if (total->noticed || total->day >= until || total->spent_steps >> step & 1)
			continue;

		uint64_t before = thinning->files_deleted;

		thin_day(thinning, total->day, step, until);
		if (thinning->files_deleted > before)
			total->changed = (struct timespec){};
		else if (!thinning->was_held_up && total->day + DAY <= until)
			total->spent_steps |= 1U << step;
	}
}

/* Returns false if it has to wait, and history must not be deleted for the size meanwhile. */
static bool thin(struct retention *retention, struct excess *excess)
{
	int64_t now = monotonic_now(), newest = excess->spared_from + SPARED_TIME;
	uint64_t wanted = MAX(excess->of_size, excess->of_floor);
	struct thinning thinning = { retention->folder, wanted,
				     !excess->of_floor &&
					     (!retention->held_up_since ||
					      now < retention->held_up_since + LONGEST_HOLDUP) };

	for (int is_recent = false; is_recent <= true; is_recent++)
		for (enum thinning_step step = 0; step < THINNING_STEP_COUNT; step++)
			take_step(retention, &thinning, step,
				  newest - (is_recent ? SPARED_TIME : RECENT_TIME));
	count_as_freed(excess, wanted - thinning.wanted_bytes);
	note_deletions(&retention->deletions[THINNED], thinning.files_deleted, thinning.thinned);
	retention->held_up_since = thinning.was_held_up ? retention->held_up_since ?: now : 0;
	return !thinning.was_held_up;
}

static void trim_days(struct retention *retention, struct excess *excess)
{
	vec_each(total, &retention->days)
		if (!total->written.len || oldest_of(total) < excess->older_than ||
		    excess->of_size ||
		    (excess->of_floor && total->day < spared_from(excess, total)))
			trim_day(retention, total, excess);
}

bool retention_enforce(struct retention *retention)
{
	const struct retention_limits *limits = &retention->limits;

	if (!limits->max_age && !limits->max_bytes && !limits->min_free_bytes &&
	    !limits->min_free_share)
		return true;

	int64_t now = clock_read(CLOCK_REALTIME);
	uint64_t bytes = survey(retention, now);
	uint64_t missing = monotonic_now() < retention->freeing.awaited_until
				   ? 0
				   : bytes_below_floor(retention);
	/* The spared hour ends at the newest minute, since the clock runs on while a disk is full.
	 */
	struct excess excess = {
		.of_size = limits->max_bytes ? bytes - MIN(bytes, limits->max_bytes) : 0,
		.of_floor = missing,
		.spared_from = MIN(newest_minute(retention, false), now) - SPARED_TIME,
		.future_spared_from = newest_minute(retention, true) - SPARED_TIME,
	};
	struct excess expired = {};

	warn_of_future(retention);
	if (limits->max_age)
		find_expired(retention, now, &expired);
	trim_days(retention, &expired);
	count_as_freed(&excess, expired.freed);

	bool is_settled = thin(retention, &excess);

	if (is_settled && (excess.of_size || excess.of_floor))
		trim_days(retention, &excess);
	tell_of_deletions(retention, false);
	if (excess.of_floor < missing)
		await_freeing(&retention->freeing, missing, missing - excess.of_floor);
	return is_settled;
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
