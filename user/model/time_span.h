/* A stretch of time, in nanoseconds since 1970. It includes its start and excludes its end. */
#pragma once

#include "base/vec.h"

struct time_span {
	int64_t start, end;
};

typedef VEC(struct time_span) time_span_vec;

#define ALL_TIME ((struct time_span){ 0, INT64_MAX })

/* Returns the time that lies in both. Its length is 0 if they do not overlap. */
static inline struct time_span span_overlap(struct time_span a, struct time_span b)
{
	int64_t start = MAX(a.start, b.start);

	return (struct time_span){ start, MAX(start, MIN(a.end, b.end)) };
}

/* Returns the shortest span that covers both. */
static inline struct time_span span_around(struct time_span a, struct time_span b)
{
	return (struct time_span){ MIN(a.start, b.start), MAX(a.end, b.end) };
}

static inline int64_t span_length(struct time_span span)
{
	return span.end - span.start;
}

static inline bool spans_meet(struct time_span a, struct time_span b)
{
	return span_length(span_overlap(a, b));
}

/* Extends `sum` over `more`. A sum without length is taken to be none. */
static inline void span_include(struct time_span *sum, struct time_span more)
{
	*sum = span_length(*sum) ? span_around(*sum, more) : more;
}

/* Returns the shortest span around this one whose ends are multiples of `step`. */
static inline struct time_span span_widen_to(struct time_span span, int64_t step)
{
	return (struct time_span){ span.start - span.start % step,
				   span.end + MIN((step - span.end % step) % step,
						  INT64_MAX - span.end) };
}
