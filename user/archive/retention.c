/* As in the store, all paths are taken from the folder's descriptor, and no link is followed. */
#include "archive/retention.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "archive/format.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"

#define LARGEST_DEFAULT_FLOOR (UINT64_C(1) << 30)
/* The archive's last hour may show who filled the disk. */
#define SPARED_TIME HOUR
#define LONGEST_PATIENCE HOUR

/* So that a day which has not changed is not listed again. */
struct day_total {
	int64_t day;
	struct timespec changed;
	uint64_t bytes;
	int64_t oldest, newest;
};

struct minute_file {
	int folder;
	char *name;
	int64_t minute;
	int64_t aged_from; /* an import of old samples starts young */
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
	uint64_t of_size, of_floor;
	int64_t spared_from;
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

/* Returns what follows the time, or NULL unless the name starts as the store would spell it. */
static const char *after_time(const char *name, const char *format, int64_t *time)
{
	struct tm date = {};
	const char *rest = strptime(name, format, &date);
	time_t second = rest ? timegm(&date) : -1;

	if (second < 0 || second >= (INT64_MAX - DAY) / SECOND)
		return NULL;
	*time = second * SECOND;
	return starts_with(name, utc_text(*time, format).text) ? rest : NULL;
}

static bool is_minute_name(const char *name, int64_t *minute)
{
	const char *rest = after_time(name, MINUTE_FORMAT, minute);

	if (rest && *rest == '-')
		rest += 1 + strspn(rest + 1, "0123456789");
	return rest && streq(rest, FINISHED_SUFFIX);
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

		int64_t written = MIN(MAX(status.st_mtime, 0), INT64_MAX / SECOND) * SECOND;

		vec_push(&listing->files, (struct minute_file){ folder, must_strdup(*name), minute,
								MAX(minute + MINUTE, written),
								status.st_blocks * 512 });
	}
	return true;
}

static void list_day(int archive, int64_t day, struct day_listing *listing)
{
	if (list_minutes(archive, utc_text(day, DAY_FORMAT).text, listing))
		vec_each(name, &listing->event_folders)
			list_minutes(listing->folders.at[0], *name, listing);
}

static struct day_total total_of(const struct retention *retention, int64_t day,
				 struct timespec changed)
{
	CLEANUP(free_listing) struct day_listing listing = {};
	struct day_total total = { day, changed, .oldest = INT64_MAX };

	vec_each(known, &retention->days)
		if (known->day == day && known->changed.tv_sec == changed.tv_sec &&
		    known->changed.tv_nsec == changed.tv_nsec)
			return *known;
	list_day(retention->folder, day, &listing);
	vec_each(file, &listing.files) {
		total.bytes += file->bytes;
		total.oldest = MIN(total.oldest, file->aged_from);
		total.newest = MAX(total.newest, file->minute);
	}
	return total;
}

/* Returns the archive's size. */
static uint64_t survey(struct retention *retention)
{
	CLEANUP(name_vec_free) name_vec names = {};
	typeof(retention->days) days = {};
	uint64_t bytes = 0;
	struct stat status;
	int64_t day;

	list_directory(retention->folder, ".", &names);
	vec_each(name, &names) {
		const char *rest = after_time(*name, DAY_FORMAT, &day);

		if (!rest || *rest ||
		    fstatat(retention->folder, *name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		vec_push(&days, total_of(retention, day, status.st_ctim));
		bytes += vec_last(&days).bytes;
	}
	vec_free(&retention->days);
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

/* Returns whether it deleted anything. */
static bool trim_day(int archive, int64_t day, struct excess *excess)
{
	CLEANUP(free_listing) struct day_listing listing = {};
	bool has_deleted = false;

	list_day(archive, day, &listing);
	vec_sort(&listing.files, compare_minutes, NULL);
	vec_each(file, &listing.files) {
		bool must_go = file->aged_from < excess->older_than || excess->of_size ||
			       (excess->of_floor && file->minute < excess->spared_from);

		if (!must_go || !has_own_header(file) || unlinkat(file->folder, file->name, 0))
			continue;
		has_deleted = true;
		excess->of_size -= MIN(excess->of_size, file->bytes);
		excess->of_floor -= MIN(excess->of_floor, file->bytes);
	}
	/* These fail on a folder that still holds anything. */
	vec_each(name, &listing.event_folders)
		unlinkat(listing.folders.at[0], *name, AT_REMOVEDIR);
	unlinkat(archive, utc_text(day, DAY_FORMAT).text, AT_REMOVEDIR);
	return has_deleted;
}

/* A clock that is set years ahead by mistake must not take the archive with it. */
static int64_t trusted_now(struct retention *retention)
{
	int64_t at = clock_read(CLOCK_BOOTTIME);

	retention->trusted_time = MIN(clock_read(CLOCK_REALTIME),
				      retention->trusted_time + 2 * (at - retention->trusted_at));
	retention->trusted_at = at;
	return retention->trusted_time;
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
		floor = MIN(LARGEST_DEFAULT_FLOOR, disk.f_blocks * disk.f_frsize / 20);
	return floor - MIN(floor, disk.f_bavail * disk.f_frsize);
}

bool retention_is_below_floor(struct retention *retention)
{
	uint64_t missing = bytes_below_floor(retention);

	if (missing <= retention->freeing.missing_when_done)
		retention->freeing = (struct freeing){};
	return missing;
}

/* Some file systems free space late, and a snapshot keeps it. More deleting would not help then. */
static void await_freeing(struct freeing *freeing, uint64_t missing, uint64_t deleted)
{
	freeing->missing_when_done = missing - deleted / 2;
	freeing->patience = MIN(MAX(2 * freeing->patience, MINUTE), LONGEST_PATIENCE);
	freeing->awaited_until = monotonic_now() + freeing->patience;
}

/* Not by the clock, which runs on while a full disk takes no new minutes. */
static int64_t start_of_last_hour(const struct retention *retention, int64_t now)
{
	int64_t newest = 0;

	vec_each(total, &retention->days)
		if (total->day <= now)
			newest = MAX(newest, total->newest);
	return MIN(newest, now) - SPARED_TIME;
}

void retention_enforce(struct retention *retention)
{
	const struct retention_limits *limits = &retention->limits;

	if (!limits->max_age && !limits->max_bytes && !limits->min_free_bytes &&
	    !limits->min_free_share)
		return;

	uint64_t bytes = survey(retention);
	uint64_t missing = monotonic_now() < retention->freeing.awaited_until
				   ? 0
				   : bytes_below_floor(retention);
	int64_t now = trusted_now(retention);
	struct excess excess = {
		.older_than = limits->max_age ? now - limits->max_age : 0,
		.of_size = limits->max_bytes ? bytes - MIN(bytes, limits->max_bytes) : 0,
		.of_floor = missing,
		.spared_from = start_of_last_hour(retention, now),
	};

	vec_each(total, &retention->days) {
		bool needs_room = excess.of_floor && total->day < excess.spared_from;

		if (total->bytes && total->oldest >= excess.older_than && !excess.of_size &&
		    !needs_room)
			continue;
		if (!trim_day(retention->folder, total->day, &excess))
			continue;
		total->changed = (struct timespec){};
		if (needs_room && !retention->has_said_why)
			log_warning("the disk has less free space than --min-free, so the oldest "
				    "minutes are deleted");
		retention->has_said_why |= needs_room;
	}
	if (excess.of_floor < missing)
		await_freeing(&retention->freeing, missing, missing - excess.of_floor);
}

void retention_init(struct retention *retention, int folder, struct retention_limits limits)
{
	*retention = (struct retention){ folder, limits, .trusted_time = clock_read(CLOCK_REALTIME),
					 .trusted_at = clock_read(CLOCK_BOOTTIME) };
}

void retention_free(struct retention *retention)
{
	vec_free(&retention->days);
}
