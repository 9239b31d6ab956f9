/*
 * A part is a minute of one recorder, or a rollup of such minutes. Each try at sending one has a
 * new `copy` number, and its row in `parts` is written last. Readers take one listed copy of each
 * part, so neither a broken try nor a repeated one is ever counted.
 */
#pragma once

#include "model/metadata.h"
#include "store/clickhouse/client.h"

struct upload_key {
	int64_t start, length;
	uint64_t recorder, copy;
	uint64_t id; /* a rollup's is the sum of its minutes', so a late minute outdates it */
};

struct upload {
	struct upload_key key;
	uint64_t files, samples, points;
	bool has_notes; /* about processes */
	struct cursor spans, metadata;
};

/* Stands for all of a metadata's settings. Without the host, for those that give rows a meaning. */
uint64_t recorder_number(const struct metadata *metadata, bool with_host);

/* The key of a minute's file, with no copy. */
struct upload_key upload_key_of(const struct metadata *metadata);
uint64_t upload_new_copy(void);

/* The first cells of a row in `parts`, `samples` or `vitals`. */
void upload_key_add(const struct upload_key *key, struct block *block);
void upload_add_row(const struct upload *upload, const struct metadata *metadata,
		    struct block *uploads);

/* The client fails if it is damaged. Free the metadata either way. */
void upload_read_metadata(struct clickhouse *client, const struct upload *upload,
			  struct metadata *metadata);

typedef VEC(struct upload) upload_vec;

struct upload_list {
	upload_vec uploads;
	VEC(struct buf) answers; /* that the cursors point into */
};

void upload_list_free(struct upload_list *list);

/* Appends one copy of each part for which the SQL condition holds, the oldest first. */
void uploads_list(struct clickhouse *client, const char *condition, struct upload_list *list);

struct upload_search {
	struct time_span span;
	int64_t period;	       /* a rollup's length divides it; 0 for no rollups */
	const char *condition; /* SQL, about `host` or `recorder` */
};

/* The fewest parts that hold each minute of the span once, the oldest first. */
struct upload_list uploads_cover(struct clickhouse *client, const struct upload_search *search);

/* An SQL condition for the minutes that touch the span. */
char *uploads_time_condition(struct time_span span);

/*
 * An SQL condition for these parts' rows: for the outlines of those that lie in `outlined`, and
 * for the others' own rows. Attach the copies as `copies`.
 */
char *uploads_row_condition(const upload_vec *uploads, struct time_span coarse_span,
			    u64_vec *copies);
