/*
 * The inbox is the one table that a shipper may insert into. It holds minute files as they are, in
 * pieces, and each under a random ticket. A maintainer lists a ticket in the table `taken` once the
 * minute is stored where readers look.
 *
 * Any host can write anything here. So the columns only say where to look, and all that is stored
 * comes from decoding the file.
 */
#pragma once

#include "ship/clickhouse/servers.h"
#include "store/clickhouse/uploads.h"

/* Adds a file's rows to a block of the inbox. */
void inbox_add_file(struct block *block, const struct upload_key *key, const struct buf *bytes);

struct inbox_file {
	uint64_t ticket, size;
	int64_t received, start;
	bool was_found; /* by inbox_fetch() */
	struct buf bytes;
};

typedef VEC(struct inbox_file) inbox_file_vec;

#define INBOX_LISTING_LIMIT 20000

/* Returns the hours in which files were received, the oldest first. */
time_span_vec inbox_hours(struct clickhouse *client);

/*
 * Returns the first files that were received within the span, are not yet taken, and meet the SQL
 * condition. They are in the order of their minutes.
 */
inbox_file_vec inbox_list(struct clickhouse *client, const char *condition, struct time_span span);

/* Fills each file's bytes, which the caller frees. */
void inbox_fetch(struct clickhouse *client, inbox_file_vec files);

/* Marks those that were found. */
void inbox_mark_taken(struct clickhouse *client, inbox_file_vec files);

/* Drops the hours that ended by `until` and have no file left to take. It only warns if it fails.
 */
void inbox_drop_taken(struct servers *servers, int64_t until);
