/*
 * Lists the files of one day that hold samples of their own: finished minutes and thinned blocks.
 * As in the store, all paths are taken from the folder's descriptor, and no link is followed.
 */
#pragma once

#include <sys/stat.h>

#include "base/io.h"
#include "model/time_span.h"

struct kept_file {
	int folder;
	char *name;
	const char *event_folder; /* NULL in the day's own folder */
	struct time_span span;
	bool is_block;
	/* When its age starts. For an import of old samples, that is the time of the import. */
	int64_t aged_from;
	uint64_t bytes;
};

struct day_listing {
	VEC(int) folders; /* the day's own, then its events' */
	name_vec event_folders;
	VEC(struct kept_file) files; /* in order of time */
};

/* Returns a descriptor of the day's folder, or -1. */
int day_open(int archive, int64_t day);

/* The listing has no folders if the day's cannot be opened. */
struct day_listing day_list(int archive, int64_t day);
void day_listing_free(struct day_listing *listing);

/* Deletes the file if flamelog wrote it, and returns whether it did. */
bool kept_file_delete(const struct kept_file *file);

/* Returns a file's mtime in whole seconds, within the times that flamelog can reckon with. */
int64_t time_written(const struct stat *status);
