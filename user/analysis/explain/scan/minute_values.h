/* One value for each second of a minute. */
#pragma once

#include "analysis/core/totals.h"
#include "base/clock.h"

#define SECONDS_A_MINUTE 60

typedef float minute_values[SECONDS_A_MINUTE];

struct seconds {
	minute_values of;
};

/* Spreads an amount evenly over the span, whose times count from the start of the minute. */
static inline void minute_spread(minute_values values, struct time_span span, double amount)
{
	for (int64_t second = span.start / SECOND;
	     second < SECONDS_A_MINUTE && second * SECOND < span.end; second++) {
		struct time_span own = { second * SECOND, (second + 1) * SECOND };

		values[second] += (float)(amount * share_of(span_length(span_overlap(own, span)),
							    span_length(span)));
	}
}

static inline void minute_add_row(minute_values values, const struct row_filter *filter,
				  const struct selected_row *selected)
{
	int64_t slice = filter->metadata->slice_ns, start = selected->row->slice * slice;
	double seconds = (double)selected->amount.weight / SECOND;

	if (slice == SECOND && selected->row->slice < SECONDS_A_MINUTE)
		values[selected->row->slice] += (float)seconds;
	else
		minute_spread(values, (struct time_span){ start, start + slice }, seconds);
}
