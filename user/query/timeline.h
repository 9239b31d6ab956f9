/* Figures over time: CPU use from the samples, or a vital, in buckets of equal length. */
#pragma once

#include "query/periods.h"
#include "query/totals.h"

#define MAX_BUCKETS 100000

enum timeline_split {
	SPLIT_MODE,
	SPLIT_COMM,
	SPLIT_PROCESS,
	SPLIT_CGROUP,
	SPLIT_CONTAINER,
	SPLIT_POD,
	SPLIT_VM,
	SPLIT_CPU,
	SPLIT_HOST,
	SPLIT_COUNT,
};

extern const char *const timeline_split_names[SPLIT_COUNT];

struct timeline_series {
	char *name;
	double *values; /* NAN where nothing was recorded */
	double mean;
};

struct timeline {
	/* Buckets start at whole multiples of the interval since 1970. */
	int64_t start, interval;
	size_t bucket_count;
	int64_t *recorded_ns;
	char unit[EVENT_NAME_SIZE + 16];
	struct timeline_series total; /* without values for a vital */
	VEC(struct timeline_series) series;
	int64_t unfit_slice; /* that the interval is no multiple of, or 0 */
};

/* The shortest round interval that is a multiple of the slice, and gives at most so many buckets.
 */
int64_t timeline_round_interval(struct time_span span, int64_t slice, size_t buckets);

size_t timeline_count_buckets(struct time_span span, int64_t interval);
void timeline_init(struct timeline *timeline, struct time_span span, int64_t interval);
void timeline_free(struct timeline *timeline);

struct timeline_cell {
	uint32_t series, bucket;
};

/* Gathers the samples that totals_compute() sums. */
struct timeline_gatherer {
	struct timeline *timeline;
	enum timeline_split split;
	struct row_observer observer;
	struct dict names, cells;
	u64_vec weights;
	u32_vec series_of_stack; /* plus one */
};

void timeline_gatherer_init(struct timeline_gatherer *gatherer, struct timeline *timeline,
			    enum timeline_split split);
void timeline_gatherer_free(struct timeline_gatherer *gatherer);

/* Fills the timeline. Series past the heaviest `limit` become one. */
void timeline_finish(struct timeline_gatherer *gatherer, const struct totals *totals,
		     const char *weight, size_t limit);

struct vital_totals;

/* Fills it with the `limit` highest series whose subjects match the glob, which may be NULL. */
void timeline_of_vital(struct timeline *timeline, const struct vital_totals *totals,
		       const char *subjects, size_t limit);
