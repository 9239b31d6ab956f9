#include "store/archive/rollup_sweep.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "store/format/format.h"

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
#define MINUTES_A_DAY (DAY / MINUTE)
#define MAX_BYTES (UINT64_C(2) << 30)
#define USER_CACHE "flamelog-rollups"

struct found {
	char name[64];
	const char *day;
	size_t first, minutes, files; /* `first` is a minute of the day */
	int64_t used;
	uint64_t bytes;
};

typedef VEC(struct found) found_vec;

/* Returns what follows the time, or NULL. */
static const char *after_minute(const char *name, size_t *minute_of_day)
{
	struct tm date = {};
	const char *rest = strptime(name, MINUTE_FORMAT, &date);

	*minute_of_day = date.tm_hour * 60 + date.tm_min;
	return rest;
}

static bool take_number(const char **rest, const char *suffix, size_t *number)
{
	char *end;

	if (**rest != '-')
		return false;
	*number = strtoul(*rest + 1, &end, 10);
	if (!*number || !starts_with(end, suffix))
		return false;
	*rest = end + strlen(suffix);
	return true;
}

static bool is_rollup(int day, const char *name, struct found *found)
{
	const char *rest = ends_with(name, ROLLUP_SUFFIX) && strlen(name) < sizeof(found->name)
				   ? after_minute(name, &found->first)
				   : NULL;
	struct stat status;

	if (!rest || !take_number(&rest, "m", &found->minutes) ||
	    !take_number(&rest, ".", &found->files) ||
	    fstatat(day, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		return false;
	snprintf(found->name, sizeof(found->name), "%s", name);
	found->used = status.st_mtime;
	found->bytes = status.st_blocks * 512;
	return true;
}

static void count_files(const name_vec *names, size_t counts[MINUTES_A_DAY])
{
	size_t minute;

	vec_each(name, names)
		if (ends_with(*name, FINISHED_SUFFIX) && after_minute(*name, &minute))
			counts[minute]++;
}

static void count_day(int day, const name_vec *names, size_t counts[MINUTES_A_DAY])
{
	count_files(names, counts);
	vec_each(name, names) {
		CLEANUP(name_vec_free) name_vec inner = {};

		if (starts_with(*name, EVENT_FOLDER_PREFIX))
			list_directory(day, *name, &inner);
		count_files(&inner, counts);
	}
}

static found_vec sweep(int day)
{
	CLEANUP(name_vec_free) name_vec names = {};
	autovec found_vec all = {};
	size_t counts[MINUTES_A_DAY] = {};
	struct found found = {};
	found_vec kept = {};

	list_directory(day, ".", &names);
	vec_each(name, &names)
		if (is_rollup(day, *name, &found))
			vec_push(&all, found);
	if (all.len)
		count_day(day, &names, counts);
	vec_each(rollup, &all) {
		size_t files = 0;

		for (size_t i = 0; i < MIN(rollup->minutes, MINUTES_A_DAY - rollup->first); i++)
			files += counts[rollup->first + i];
		if (files == rollup->files)
			vec_push(&kept, *rollup);
		else
			unlinkat(day, rollup->name, 0);
	}
	return kept;
}

uint64_t rollups_sweep_day(int day)
{
	autovec found_vec kept = sweep(day);
	uint64_t bytes = 0;

	vec_each(rollup, &kept)
		bytes += rollup->bytes;
	return bytes;
}

uint64_t rollups_clear_day(int day)
{
	autovec found_vec kept = sweep(day);
	uint64_t bytes = 0;

	vec_each(rollup, &kept)
		bytes += unlinkat(day, rollup->name, 0) ? 0 : rollup->bytes;
	return bytes;
}

static int compare_worth(const void *a, const void *b, void *context)
{
	const struct found *left = a, *right = b;

	return (left->minutes == 1) - (right->minutes == 1) ?: COMPARE(right->used, left->used);
}

void rollups_prune(const char *archive)
{
	autoclose int top = open(archive, FOLDER_FLAGS);
	CLEANUP(name_vec_free) name_vec names = {};
	autovec found_vec all = {};
	uint64_t bytes = 0;

	/* The path may be that of one day. */
	vec_push(&names, must_strdup("."));
	list_directory(top, ".", &names);
	vec_each(name, &names) {
		if (!streq(*name, ".") && !strptime(*name, DAY_FORMAT, &(struct tm){}))
			continue;

		autoclose int day = openat(top, *name, FOLDER_FLAGS | O_NOFOLLOW);
		autovec found_vec kept = sweep(day);

		vec_each(rollup, &kept) {
			rollup->day = *name;
			vec_push(&all, *rollup);
		}
	}
	vec_sort(&all, compare_worth, NULL);
	vec_each(rollup, &all) {
		bytes += rollup->bytes;
		if (bytes <= MAX_BYTES)
			continue;

		autoclose int day = openat(top, rollup->day, FOLDER_FLAGS | O_NOFOLLOW);

		unlinkat(day, rollup->name, 0);
	}
}

void rollups_remove_user_cache(void)
{
	const char *chosen = getenv("FLAMELOG_ROLLUPS"), *cache = getenv("XDG_CACHE_HOME");
	autofree char *path =
		chosen	     ? must_strdup(chosen)
		: !geteuid() ? must_strdup("/var/cache/" USER_CACHE)
		: cache	     ? must_asprintf("%s/" USER_CACHE, cache)
			     : must_asprintf("%s/.cache/" USER_CACHE, getenv("HOME") ?: "");
	autoclose int folder = open(path, FOLDER_FLAGS);
	CLEANUP(name_vec_free) name_vec names = {};

	if (folder < 0)
		return;
	list_directory(folder, ".", &names);
	vec_each(name, &names)
		if (ends_with(*name, ROLLUP_SUFFIX))
			unlinkat(folder, *name, 0);
	if (!chosen)
		rmdir(path);
}
