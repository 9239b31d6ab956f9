#include "store/archive/catalog.h"

#include <errno.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "store/archive/block_names.h"
#include "store/format/format.h"

const char *archive_file_name(const struct archive_file *file)
{
	return basename(file->path) - (file->event_folder ? strlen(file->event_folder) + 1 : 0);
}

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

static void add_file(const char *path, const char *event_folder, struct time_span span,
		     catalog *files)
{
	int64_t minute = time_in_name(basename(path), MINUTE_FORMAT);

	if (minute == MINUTE_UNKNOWN || overlaps(minute, MINUTE, span))
		vec_push(files, (struct archive_file){
					must_strdup(path), minute, ends_with(path, OPEN_SUFFIX),
					event_folder ? must_strdup(event_folder) : NULL });
}

static void add_if_thinned(const char *path, struct time_span span, catalog *files)
{
	struct time_span own;
	bool is_thinned;

	if (block_name_parse(basename(path), &own, &is_thinned) && is_thinned &&
	    overlaps(own.start, span_length(own), span))
		vec_push(files, (struct archive_file){ must_strdup(path), own.start,
						       .thinned_ns = span_length(own) });
}

static int list_folder(const char *folder, bool with_days, const char *event_folder,
		       struct time_span span, catalog *files)
{
	CLEANUP(name_vec_free) name_vec names = {};
	int error = list_directory(AT_FDCWD, folder, &names);

	vec_each(name, &names) {
		autofree char *path = must_asprintf("%s/%s", folder, *name);
		int64_t day = time_in_name(*name, DAY_FORMAT);
		int inner_error = 0;

		if (ends_with(path, FINISHED_SUFFIX) || ends_with(path, OPEN_SUFFIX))
			add_file(path, event_folder, span, files);
		else if (!event_folder && ends_with(path, BLOCK_SUFFIX))
			add_if_thinned(path, span, files);
		else if (with_days && day != MINUTE_UNKNOWN && overlaps(day, DAY, span))
			inner_error = list_folder(path, false, NULL, span, files);
		else if (!event_folder && starts_with(*name, EVENT_FOLDER_PREFIX))
			inner_error = list_folder(path, false, *name, span, files);
		if (!error && inner_error != -ENOTDIR && inner_error != -ENOENT)
			error = inner_error;
	}
	return error;
}

int catalog_list_with_thinned(const char *path, struct time_span span, catalog *files)
{
	int error = list_folder(path, true, NULL, span, files);

	if (error != -ENOTDIR)
		return error;
	add_file(path, NULL, span, files);
	return 0;
}

int catalog_list(const char *path, struct time_span span, catalog *files)
{
	size_t kept = files->len;
	int error = catalog_list_with_thinned(path, span, files);

	for (size_t i = kept; i < files->len; i++) {
		if (files->at[i].thinned_ns)
			free(files->at[i].path);
		else
			files->at[kept++] = files->at[i];
	}
	files->len = kept;
	return error;
}

struct time_span archive_file_span(const struct archive_file *file)
{
	return (struct time_span){ file->minute, file->minute + (file->thinned_ns ?: MINUTE) };
}

struct time_span catalog_closed_days(const char *path, struct time_span span)
{
	CLEANUP(name_vec_free) name_vec names = {};
	struct time_span closed = { INT64_MAX, 0 };

	list_directory(AT_FDCWD, path, &names);
	vec_each(name, &names) {
		CLEANUP(catalog_free) catalog files = {};
		autofree char *folder = must_asprintf("%s/%s", path, *name);
		int64_t day = time_in_name(*name, DAY_FORMAT);

		if (day != MINUTE_UNKNOWN && overlaps(day, DAY, span) &&
		    catalog_list(folder, span, &files))
			closed = span_around(closed, (struct time_span){ day, day + DAY });
	}
	return closed;
}

/* Shorter names sort first, so that a minute's files "-1" and "-10" come after its first one. */
static int compare_names(const char *a, const char *b)
{
	return COMPARE(strlen(a), strlen(b)) ?: strcmp(a, b);
}

static int compare_files(const void *a, const void *b, void *context)
{
	const struct archive_file *left = a, *right = b;

	return COMPARE(left->minute, right->minute) ?: left->is_open - right->is_open ?: compare_names(left->path, right->path);
}

void catalog_sort(catalog *files)
{
	vec_sort(files, compare_files, NULL);
}

void catalog_free(catalog *files)
{
	vec_each(file, files) {
		free(file->path);
		free(file->event_folder);
	}
	vec_free(files);
}
