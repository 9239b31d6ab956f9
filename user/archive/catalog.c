#include "archive/catalog.h"

#include <errno.h>

#include "archive/format.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"

static int64_t time_in_name(const char *name, const char *format)
{
	struct tm date = {};
	time_t second = strptime(name, format, &date) ? timegm(&date) : -1;

	return second >= 0 && second < (INT64_MAX - DAY) / SECOND ? second * SECOND
								  : MINUTE_UNKNOWN;
}

static bool overlaps(int64_t start, int64_t length, struct time_span span)
{
	return start < span.end && start + length > span.start;
}

static void add_file(const char *path, struct time_span span, catalog *files)
{
	int64_t minute = time_in_name(basename(path), MINUTE_FORMAT);

	if (minute == MINUTE_UNKNOWN || overlaps(minute, MINUTE, span))
		vec_push(files, (struct archive_file){ must_strdup(path), minute,
						       ends_with(path, OPEN_SUFFIX) });
}

static int list_folder(const char *folder, bool with_days, struct time_span span, catalog *files)
{
	CLEANUP(name_vec_free) name_vec names = {};
	int error = list_directory(AT_FDCWD, folder, &names);

	vec_each(name, &names) {
		autofree char *path = must_asprintf("%s/%s", folder, *name);
		int64_t day = time_in_name(*name, DAY_FORMAT);

		if (ends_with(path, FINISHED_SUFFIX) || ends_with(path, OPEN_SUFFIX)) {
			add_file(path, span, files);
		} else if (with_days && day != MINUTE_UNKNOWN && overlaps(day, DAY, span)) {
			int day_error = list_folder(path, false, span, files);

			if (!error && day_error != -ENOTDIR && day_error != -ENOENT)
				error = day_error;
		}
	}
	return error;
}

int catalog_list(const char *path, struct time_span span, catalog *files)
{
	int error = list_folder(path, true, span, files);

	if (error != -ENOTDIR)
		return error;
	add_file(path, span, files);
	return 0;
}

static int compare_files(const void *a, const void *b, void *context)
{
	const struct archive_file *left = a, *right = b;

	return COMPARE(left->minute, right->minute) ?: left->is_open - right->is_open ?: strcmp(left->path, right->path);
}

void catalog_sort(catalog *files)
{
	vec_sort(files, compare_files, NULL);
}

void catalog_free(catalog *files)
{
	vec_each(file, files)
		free(file->path);
	vec_free(files);
}
