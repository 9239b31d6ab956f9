/* Figures over time: CPU use from the samples, or a vital, in buckets of equal length. */
#pragma once

#include "analysis/core/coverage.h"
#include "analysis/core/shares.h"

#define MAX_BUCKETS 100000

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
	const char *vital;	      /* or NULL */
	struct timeline_series total; /* without values for a vital */
	struct timeline_series steal; /* in cores, and no part of the total; or without values */
	VEC(struct timeline_series) series;
	int64_t unfit_slice; /* that the interval is no multiple of, or 0 */
};

/*
 * Finds the time that a timeline of the selection covers, and the newest recording's slice. An end
 * that the user gave is kept even if nothing was recorded there, because that gap is part of the
 * answer. Returns 0, SOURCE_FAILED, or -ENODATA if no slice is selected.
 */
MUST_CHECK int timeline_find_span(const struct selection *selection, struct time_span *span,
				  int64_t *slice);

/* The shortest round interval that is a multiple of the slice, and gives at most so many buckets.
 */
int64_t timeline_round_interval(struct time_span span, int64_t slice, size_t buckets);

size_t timeline_count_buckets(struct time_span span, int64_t interval);
void timeline_init(struct timeline *timeline, struct time_span span, int64_t interval);
void timeline_free(struct timeline *timeline);

/* For those who fill it. */
struct timeline_series timeline_new_series(const struct timeline *timeline, const char *name);
void timeline_measure_recorded_time(struct timeline *timeline, const struct coverage *coverage);
