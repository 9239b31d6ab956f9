/* What an analysis read: which time, and how far its samples can be trusted. */
#pragma once

#include "source/core/source.h"

struct coverage {
	struct time_span recorded;   /* the part of the selection's time that has a recording */
	VEC(struct time_span) spans; /* the same, without its gaps, in order */
	/* The metadata of the minutes that the selection touches, with the notes that apply. */
	struct metadata minutes;
	struct source_outcome source;
};

#define NO_COVERAGE ((struct coverage){ .recorded.start = INT64_MAX })

/* Notes about a process are kept if its PID is among `pids`, which may be NULL. */
void coverage_add(struct coverage *coverage, const struct selection *selection,
		  const struct metadata *metadata, const struct dict *pids);
void coverage_free(struct coverage *coverage);

static inline bool coverage_has_time(const struct coverage *coverage)
{
	return coverage->recorded.start < coverage->recorded.end;
}

/* For how much of the span some host was recording. */
int64_t coverage_time_in(const struct coverage *coverage, struct time_span span);

/* The share of the CPUs' busy time that got no sample, or 0 if it is within the noise. */
double coverage_unsampled_share(const struct coverage *coverage);
