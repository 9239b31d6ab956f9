/* One value for each second of a minute, and the names under which such values are stored. */
#pragma once

#include "analysis/core/totals.h"
#include "base/clock.h"

#define SECONDS_A_MINUTE 60

/*
 * A signal's track is named "CAUSE SUBJECT", and that of its divisor "CAUSE/ SUBJECT". Blocks store
 * these names.
 */
#define DIVISOR_MARK "/"
/*
 * A track "CAUSE= SUBJECT" has a value in a minute's first second, which holds for all of it. For a
 * service, a 1 there says that its mix is known in each second, and not only in the busy ones.
 */
#define STEADY_MARK "="
/* The subject of a mix is a service, this, and a function. No function's name has it. */
#define FUNCTION_MARK ';'
#define OWN_TRACK "own" /* flamelog's own CPU time, in cores */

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
