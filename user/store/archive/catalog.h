/* Lists the files of an archive. A file's name says which minute it holds, so none is opened. */
#pragma once

#include "base/buf.h"
#include "model/time_span.h"

#define MINUTE_UNKNOWN (-1)

struct archive_file {
	char *path;
	int64_t minute; /* MINUTE_UNKNOWN for a bundle or a renamed file */
	bool is_open;
	/* The name of the event's folder, or NULL for a file of a recording's first event. */
	char *event_folder;
	int64_t thinned_ns; /* 0, unless it is a thinned block. That covers so long from `minute` */
};

typedef VEC(struct archive_file) catalog;

/* Returns the end of the file's path that follows its day's folder. */
const char *archive_file_name(const struct archive_file *file);

/*
 * Appends the files that may hold samples from `span`. The path can be an archive, one of its days,
 * or a single file. It lists all that it can, and then returns 0 or the first negative errno.
 */
int catalog_list(const char *path, struct time_span span, catalog *files);

/* Does the same, and also lists the thinned blocks, which hold samples that no minute may. */
int catalog_list_with_thinned(const char *path, struct time_span span, catalog *files);

/* Returns the time that the file covers. Its minute must be known. */
struct time_span archive_file_span(const struct archive_file *file);

/*
 * Returns the time from the first to the last day in `span` whose folder cannot be listed. If there
 * is no such day, the result starts after it ends.
 */
struct time_span catalog_closed_days(const char *path, struct time_span span);

/* Sorts by minute, with MINUTE_UNKNOWN first. Within a minute, finished files precede open ones. */
void catalog_sort(catalog *files);
void catalog_free(catalog *files);
