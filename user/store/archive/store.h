/*
 * Writes an archive. Each drain is appended to its minute's open file, as one segment. When the
 * next minute starts, the open file's segments are merged into a finished file.
 *
 * Recovery after a crash is that same merge, so it is exercised once a minute. The merge reads
 * through a descriptor, so it also rescues an open file that someone has deleted or moved.
 */
#pragma once

#include "store/archive/home.h"
#include "store/format/segment.h"

struct store;

struct store_totals {
	uint64_t finished_bytes;
	/* The samples that were appended, but that someone then removed from the open file. */
	uint64_t destroyed;
};

/*
 * Locks the folder, and finishes the files that a crash left open. A missing folder is created, and
 * given to `owner` unless that is NULL. Returns 0, or a negative errno after logging why.
 */
int store_open(const char *path, const struct file_owner *owner, struct store **store);

/* Returns a descriptor of the archive's folder, which stays the store's. */
int store_folder(const struct store *store);

/*
 * Appends one segment. It sets the metadata's ID to that of the open file, and adds any destroyed
 * samples to the metadata's losses. Returns 0 or a negative errno, which may be one of
 * home_restore(). On failure nothing of this segment is in the archive.
 */
int store_append(struct store *store, struct metadata *metadata, const struct segment_body *body);

/*
 * Adds a whole minute as a finished file, under the metadata's own ID. Returns 0 or a negative
 * errno, which is -EALREADY if the archive already has that file.
 */
int store_add_finished(struct store *store, const struct metadata *metadata,
		       struct profile *profile);

/* Finishes the open files, frees the store, and returns its totals. */
struct store_totals store_close(struct store *store);
