/* Records what an analysis read: which time was recorded, and how many samples were lost in it. */
#pragma once

#include "source/core/source.h"

struct coverage {
	/* From the first recorded moment of the selection to the last. */
	struct time_span recorded;
	VEC(struct time_span) spans; /* The recorded stretches of that time, in order. */
	/* The merged metadata of all the minutes that the selection touches. */
	struct metadata minutes;
	struct source_outcome source;
};

#define NO_COVERAGE ((struct coverage){ .recorded.start = INT64_MAX })

/*
 * Adds one file. The recorder's notes about a process are kept only if its PID is a key of `pids`,
 * which may be NULL.
 */
void coverage_add(struct coverage *coverage, const struct selection *selection,
		  const struct metadata *metadata, const struct dict *pids);
void coverage_free(struct coverage *coverage);

static inline bool coverage_has_time(const struct coverage *coverage)
{
	return coverage->recorded.start < coverage->recorded.end;
}

/* Returns whether some of the time that was read lies outside the span. */
static inline bool coverage_passes(const struct coverage *coverage, struct time_span span)
{
	return coverage_has_time(coverage) &&
	       (coverage->recorded.start < span.start || coverage->recorded.end > span.end);
}

/* Returns the nanoseconds of the span during which at least one host was recording. */
int64_t coverage_time_in(const struct coverage *coverage, struct time_span span);

/* Returns the share of the CPUs' busy time that got no sample, or 0 if it is within the noise. */
double coverage_unsampled_share(const struct coverage *coverage);
