/* Finds an archive's files. Their names say which minute they hold, so none is opened. */
#pragma once

#include "model/metadata.h"

#define MINUTE_UNKNOWN (-1)

struct archive_file {
	char *path;
	int64_t minute; /* MINUTE_UNKNOWN if the file was renamed */
	bool is_open;
	char *event_folder; /* its name; NULL for the files of a recording's first event */
};

typedef VEC(struct archive_file) catalog;

/*
 * Appends the files that may hold part of `span`. The path is an archive, one of
 * its days, or one file. Returns the first error, after listing all that it can.
 */
int catalog_list(const char *path, struct time_span span, catalog *files);

/* From the first to the last of the archive's days in `span` that cannot be listed. */
struct time_span catalog_closed_days(const char *path, struct time_span span);

/* By minute, and finished files before open ones. */
void catalog_sort(catalog *files);
void catalog_free(catalog *files);
