/*
 * A batch is the uploads that are fetched together, with one query for samples and one for vitals.
 * Reading in batches limits the size of each answer. Within a batch, the uploads that the reader
 * does not tell apart form a group.
 */
#pragma once

#include "source/clickhouse/dictionary.h"
#include "source/clickhouse/filters.h"
#include "source/core/source.h"
#include "store/clickhouse/uploads.h"

/* Some uploads, whose sum the reader gets as one file. */
struct group {
	uint64_t key; /* its value of the batch's column */
	upload_vec uploads;
	int64_t slice_ns;
	size_t counter_count;
	struct time_span span; /* around its uploads, which may differ in length */
	u32_vec rows;	       /* indexes into the batch's sums */
	struct vitals vitals;
};

struct batch {
	struct clickhouse *client;
	const struct selection *selection;
	const struct aggregation *aggregation;
	const char *column; /* the column that tells groups apart; NULL for a single group */
	struct group *groups;
	size_t group_count;
	struct dict keys; /* the groups' keys, in the groups' order */
	upload_vec uploads;
	upload_vec holders; /* the same, with pools in place of their members */
	u64_vec subtracted; /* the copies of the holders whose rows count as negative */
	/* Uploads within this time may be read from their coarse rows. */
	struct time_span summed_minutes;
};

/*
 * Returns the group with that key. If there is none, it marks the answer as bad and returns NULL.
 */
static inline struct group *batch_group_of(const struct batch *batch, uint64_t key,
					   struct answer *answer)
{
	uint32_t number = batch->column ? dict_find(&batch->keys, &key, sizeof(key)) : 0;

	if (number != DICT_MISSING)
		return &batch->groups[number];
	cursor_fail(&answer->rest);
	return NULL;
}

/* Fills each group's vitals. */
void batch_fetch_vitals(const struct batch *batch);

enum sum_field {
	SUM_GROUP,
	SUM_STACK,
	SUM_ORIGIN,
	SUM_SOURCE,
	SUM_PID,
	SUM_TID,
	SUM_CPU,
	SUM_LINE,
	SUM_ADDRESS,
	SUM_MIXED,
	SUM_FIRST_TIME,
	SUM_LAST_TIME,
	SUM_SAMPLES,
	SUM_WEIGHT,
	SUM_FIRST_COUNTER,
	SUM_FIELD_COUNT = SUM_FIRST_COUNTER + METADATA_MAX_COUNTERS,
};

/*
 * The rows that the query for samples returned, each of `width` 64-bit cells. Their IDs have been
 * replaced with the dictionary's indexes.
 */
struct sums {
	struct buf cells;
	size_t width;
	uint8_t places[SUM_FIELD_COUNT]; /* each field's position in a row plus one, or 0 */
};

/*
 * Runs the query for samples, lists each row in its group, and loads the dictionary entries that
 * the rows need. The caller frees the result's cells.
 */
struct sums batch_fetch_sums(const struct batch *batch, const struct filters *filters,
			     struct dictionary *dictionary);

/* Adds the group's rows to the dictionary's profile. */
void batch_add_rows(const struct batch *batch, const struct group *group, const struct sums *sums,
		    const struct metadata *metadata, struct dictionary *dictionary);
