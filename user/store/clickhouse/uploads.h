/*
 * An upload is the unit of data in ClickHouse: one minute of one recorder, or a rollup of such
 * minutes. The table `parts` has a row for each.
 *
 * ClickHouse has no transactions across tables. So each attempt to send an upload tags its rows
 * with a new random `copy` number, and writes its row in `parts` last. Readers use exactly one
 * listed copy of each upload, so neither an interrupted attempt nor a repeated one is counted.
 */
#pragma once

#include "store/archive/chunk.h"
#include "store/clickhouse/client.h"

struct upload_key {
	int64_t start, length;
	uint64_t recorder, copy;
	/* A rollup's ID is the sum of its minutes' IDs, so a late minute makes it outdated. */
	uint64_t id;
};

/* One row of the table `parts`. */
struct upload {
	struct upload_key key;
	uint64_t files, samples, points;
	bool has_notes; /* whether the metadata has notes about processes */
	struct cursor spans, metadata;
};

/*
 * Returns a hash of the recording's settings. With `with_host`, it identifies a recorder. Without,
 * it is equal for all recorders whose rows can be added up.
 */
uint64_t recorder_number(const struct metadata *metadata, bool with_host);

/* Returns the key for a minute's file. Its copy number is 0. */
struct upload_key upload_key_of(const struct metadata *metadata);

/* Does the same from the file's header. The key is all zeroes unless it is a host's own minute. */
struct upload_key upload_key_of_file(const struct archive_file *file);
uint64_t upload_new_copy(void);

/* Starts a row of `parts`, `samples` or `vitals`, which all begin with the same columns. */
void upload_key_add(const struct upload_key *key, struct block *block);

/* Adds the row that lists the upload to a block of the table `parts`. */
void upload_add_row(const struct upload *upload, const struct metadata *metadata,
		    struct block *uploads);

/*
 * Parses the upload's metadata, and sets the client's problem if it is damaged. Free it either way.
 */
void upload_read_metadata(struct clickhouse *client, const struct upload *upload,
			  struct metadata *metadata);

typedef VEC(struct upload) upload_vec;

struct upload_list {
	upload_vec uploads;
	VEC(struct buf) answers; /* the memory that the uploads' cursors point into */
};

void upload_list_free(struct upload_list *list);

/* Appends one copy of each upload that meets the SQL condition, the oldest first. */
void uploads_list(struct clickhouse *client, const char *condition, struct upload_list *list);

struct upload_search {
	struct time_span span;
	int64_t period;		  /* only rollups whose length divides this are used; 0 for none */
	const char *condition;	  /* an SQL condition on `host` or `recorder` */
	const u64_vec *recorders; /* NULL, or the set that the condition calls `recorders` */
};

/* Returns the fewest uploads that hold each minute of the span exactly once, the oldest first. */
struct upload_list uploads_cover(struct clickhouse *client, const struct upload_search *search);

/* Returns an SQL condition for the minutes that touch the span. The caller frees it. */
char *uploads_time_condition(struct time_span span);

/*
 * Returns an SQL condition for the rows of these uploads, which the caller frees. It selects the
 * coarse rows of the uploads that lie within `coarse_span`, and the detailed rows of the others. It
 * also fills `copies`, which must be attached to the query under the name "copies".
 */
char *uploads_row_condition(const upload_vec *uploads, struct time_span coarse_span,
			    u64_vec *copies);
