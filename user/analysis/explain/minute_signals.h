/* Sums each rule's signal over the seconds of one minute file. signals.c keeps the results. */
#pragma once

#include "analysis/core/totals.h"
#include "analysis/explain/matcher.h"

#define SECONDS_A_MINUTE 60

typedef float minute_values[SECONDS_A_MINUTE];

struct minute_signal {
	const struct rule *rule;
	const char *subject;
	minute_values values, per;
};

/* A zeroed struct is empty and ready for use. */
struct minute_signals {
	struct dict keys;
	VEC(struct minute_signal) signals;
	uint64_t own_ns;
};

void minute_signals_free(struct minute_signals *minute);

/* Adds the rows to the signals of the rules that count samples. */
void minute_add_samples(struct minute_signals *minute, struct matcher *matcher,
			const struct row_filter *filter, const selected_rows *rows);

/* Adds the file's vitals to the signals of the other rules. */
void minute_add_vitals(struct minute_signals *minute, const struct row_filter *filter,
		       const selected_rows *rows);

/* Spreads an amount evenly over the span, whose times count from the start of the minute. */
void minute_spread(minute_values values, struct time_span span, double amount);
