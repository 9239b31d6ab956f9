/*
 * Writes an archive. Each drain is appended to its minute's open file. When the
 * next minute starts, the open file is merged into a finished one. Recovery after
 * a crash is that same merge, so it is exercised once a minute. It also saves an
 * open file that someone has deleted or moved, since it reads by descriptor.
 */
#pragma once

#include "store/archive/home.h"
#include "store/format/segment.h"

struct store;

struct store_totals {
	uint64_t finished_bytes;
	uint64_t destroyed; /* samples that were appended, and then cut out of their open file */
};

/*
 * Locks the folder and finishes what a crash left open. A missing folder is
 * made, for `owner` unless that is NULL. Logs its errors.
 */
int store_open(const char *path, const struct owner *owner, struct store **store);

int store_folder(const struct store *store);

/*
 * Gives the metadata its file's ID, and adds the samples that were destroyed to its losses. On
 * failure nothing of this segment is in the archive. The errors include those of home_restore().
 */
int store_append(struct store *store, struct metadata *metadata, const struct segment_body *body);

/* Adds a whole minute under the metadata's own ID. -EALREADY if the archive has that one. */
int store_add_finished(struct store *store, const struct metadata *metadata,
		       struct profile *profile);

/* Finishes the open file, and frees the store. */
struct store_totals store_close(struct store *store);
