/* The signals of one file, while they are being summed. */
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

/* All zeroes is empty. */
struct minute_signals {
	struct dict keys;
	VEC(struct minute_signal) signals;
	uint64_t own_ns;
};

void minute_signals_free(struct minute_signals *minute);

void minute_add_samples(struct minute_signals *minute, struct matcher *matcher,
			const struct row_filter *filter, const selected_rows *rows);
void minute_add_vitals(struct minute_signals *minute, const struct row_filter *filter,
		       const selected_rows *rows);

/* Adds to each second the part of the amount that falls in it. The span starts from the minute. */
void minute_spread(minute_values values, struct time_span span, double amount);
