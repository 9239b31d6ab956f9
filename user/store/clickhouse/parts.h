/*
 * A part is a minute of one recorder, or a rollup of such minutes. Each try at sending one has a
 * new `copy` number, and its row in `parts` is written last. Readers take one listed copy of each
 * part, so neither a broken try nor a repeated one is ever counted.
 */
#pragma once

#include "model/summary.h"
#include "store/clickhouse/client.h"

struct part_key {
	int64_t start, length;
	uint64_t recorder, copy;
	uint64_t id; /* a rollup's is the sum of its minutes', so a late minute outdates it */
};

struct listed_part {
	struct part_key key;
	uint64_t files, samples, points;
	bool has_notes; /* about processes */
	struct cursor spans, summary;
};

/* Stands for all of a summary's settings. Without the host, for those that give rows a meaning. */
uint64_t recorder_number(const struct summary *summary, bool with_host);

/* The key of a minute's file, with no copy. */
struct part_key part_key_of(const struct summary *summary);
uint64_t part_new_copy(void);

/* The first cells of a row in `parts`, `samples` or `vitals`. */
void part_key_add(const struct part_key *key, struct block *block);
void part_add_row(const struct listed_part *part, const struct summary *summary,
		  struct block *parts);

/* The client fails if it is damaged. Free the summary either way. */
void part_read_summary(struct clickhouse *client, const struct listed_part *part,
		       struct summary *summary);

typedef VEC(struct listed_part) listed_parts;

struct part_list {
	listed_parts parts;
	VEC(struct buf) answers; /* that the cursors point into */
};

void part_list_free(struct part_list *list);

/* Appends one copy of each part for which the SQL condition holds, the oldest first. */
void parts_list(struct clickhouse *client, const char *condition, struct part_list *list);

struct part_search {
	struct time_span span;
	int64_t period;	       /* a rollup's length divides it; 0 for no rollups */
	const char *condition; /* SQL, about `host` or `recorder` */
};

/* The fewest parts that hold each minute of the span once, the oldest first. */
struct part_list parts_cover(struct clickhouse *client, const struct part_search *search);

/* An SQL condition for the minutes that touch the span. */
char *parts_time_condition(struct time_span span);

/*
 * An SQL condition for these parts' rows: for the outlines of those that lie in `outlined`, and
 * for the others' own rows. Attach the copies as `copies`.
 */
char *parts_row_condition(const listed_parts *parts, struct time_span outlined, u64_vec *copies);
