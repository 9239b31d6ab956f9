/* Chooses the part of an episode to read, and the calm time to compare it with. */
#pragma once

#include "analysis/explain/survey.h"

enum phase {
	DURING,
	BESIDE,
	PHASE_COUNT,
};

struct compared_times {
	/* BESIDE may lie on both sides of DURING, which is then no part of it. */
	struct time_span spans[PHASE_COUNT];
	double seconds[PHASE_COUNT]; /* How many of them were recorded. */
	int64_t grain;		     /* The length of the sums to read, or 0 to read minutes. */
	double dilution;	     /* DURING is this many times as long as the episode in it. */
};

/* Chooses seconds of minute files. The calm ones are clear of the survey's other episodes. */
struct compared_times compared_seconds(const struct survey *survey, const struct episode *episode);

/*
 * Chooses the sums of that length that hold the episode, and the calmest ones near them. Returns 0
 * or SOURCE_FAILED.
 */
MUST_CHECK int compared_sums(const struct selection *selection, const struct survey *survey,
			     const struct episode *episode, int64_t grain,
			     struct compared_times *times);

/* Returns how much of the span counts for that phase. */
static inline int64_t time_compared(const struct compared_times *times, enum phase phase,
				    struct time_span span)
{
	struct time_span inside = span_overlap(span, times->spans[phase]);

	return span_length(inside) -
	       (phase == BESIDE ? span_length(span_overlap(inside, times->spans[DURING])) : 0);
}

/* Returns the factor that turns a row's nanoseconds in that slice into cores of the phase. */
static inline double compared_factor(const struct compared_times *times, enum phase phase,
				     struct time_span slice)
{
	double share = share_of(time_compared(times, phase, slice), span_length(slice));

	return times->seconds[phase] > 0 ? share / times->seconds[phase] / SECOND : 0;
}
