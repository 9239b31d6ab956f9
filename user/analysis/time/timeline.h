/*
 * A timeline holds series of figures in time buckets of equal length. timeline_samples.h fills one
 * with CPU use, and timeline_vital.h with a vital.
 */
#pragma once

#include "analysis/core/coverage.h"
#include "analysis/core/shares.h"

#define MAX_BUCKETS 100000

struct timeline_series {
	char *name;
	double *values; /* One for each bucket, and NAN where nothing was recorded. */
	double mean;
};

/* How finely the time of one bucket is stored. Where recordings differ, it has the coarsest. */
struct resolution {
	int64_t slice; /* It is 0 if nothing was recorded. */
	int64_t grain; /* The length of the thinned sums, or 0. */
};

struct timeline {
	/* Buckets start at whole multiples of the interval since 1970. */
	int64_t start, interval;
	size_t bucket_count;
	int64_t *recorded_ns;
	char unit[EVENT_NAME_SIZE + 16];
	const char *vital;	      /* The vital's name, or NULL for samples. */
	struct timeline_series total; /* A timeline of a vital has no values here. */
	/* It is in cores, and not part of the total. Its values are NULL if steal was not read. */
	struct timeline_series steal;
	VEC(struct timeline_series) series;
	/* The length of a slice that does not divide the interval, or 0 if all do. */
	int64_t unfit_slice;
	int64_t grain; /* The longest sum that was spread over buckets, or 0 if none was. */
	struct resolution *resolutions; /* One for each bucket, or NULL. */
	struct time_span left_out;	/* Thinned time that lacks what the selection needs. */
};

/*
 * Finds the time that a timeline of the selection covers, and the newest recording's slice. An end
 * that the user gave is kept even if nothing was recorded there, because that gap is part of the
 * answer. Returns 0, SOURCE_FAILED, or -ENODATA if no slice is selected.
 */
MUST_CHECK int timeline_find_span(const struct selection *selection, struct time_span *span,
				  int64_t *slice);

/* Returns the shortest round multiple of the slice that gives at most that many buckets. */
int64_t timeline_round_interval(struct time_span span, int64_t slice, size_t buckets);

size_t timeline_count_buckets(struct time_span span, int64_t interval);

/* Makes an empty timeline. The span must have at most MAX_BUCKETS intervals. */
void timeline_init(struct timeline *timeline, struct time_span span, int64_t interval);
void timeline_free(struct timeline *timeline);

/* Makes it spread the slices that do not divide its interval, and keep `resolutions`. */
void timeline_allow_any_slice(struct timeline *timeline);

/* Notes a file's slice and grain in the buckets that it has recorded. */
void timeline_note_resolution(struct timeline *timeline, const struct metadata *metadata);

static inline struct time_span timeline_span(const struct timeline *timeline)
{
	int64_t length = (int64_t)timeline->bucket_count * timeline->interval;

	return (struct time_span){ timeline->start, timeline->start + length };
}

/* Returns a series of zeroes, for the code that fills a timeline. */
struct timeline_series timeline_new_series(const struct timeline *timeline, const char *name);

/* Sets `recorded_ns` for each bucket, `grain` and `left_out`. */
void timeline_measure_recorded_time(struct timeline *timeline, const struct coverage *coverage);
