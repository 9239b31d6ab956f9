/* What one query of samples, and one of vitals, fetch: some groups of parts. */
#pragma once

#include "source/clickhouse/dictionary.h"
#include "source/clickhouse/filters.h"
#include "source/core/source.h"
#include "store/clickhouse/uploads.h"

/* What the reader gets as one file. */
struct group {
	uint64_t key; /* its value of the batch's column */
	upload_vec uploads;
	int64_t slice_ns;
	size_t counter_count;
	u32_vec rows; /* in the batch's sums */
	struct vitals vitals;
};

struct batch {
	struct clickhouse *client;
	const struct selection *selection;
	const struct aggregation *aggregation;
	const char *column; /* that tells the groups apart; NULL if there is one */
	struct group *groups;
	size_t group_count;
	struct dict keys; /* the groups', in order */
	upload_vec uploads;
	struct time_span summed_minutes; /* the time in which sums of whole minutes would do */
};

/* Of a row that starts with the column, if there is one. NULL, and the answer fails, for none. */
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

/* Rows of numbers. Their IDs have been replaced by the dictionary's numbers. */
struct sums {
	struct buf cells;
	size_t width;
	uint8_t places[SUM_FIELD_COUNT]; /* plus one; 0 if it was not fetched */
};

/* Fills each group's list of rows, and the dictionary. */
struct sums batch_fetch_sums(const struct batch *batch, const struct filters *filters,
			     struct dictionary *dictionary);

/* Adds the group's rows to the dictionary's profile. */
void batch_add_rows(const struct batch *batch, const struct group *group, const struct sums *sums,
		    const struct metadata *metadata, struct dictionary *dictionary);
