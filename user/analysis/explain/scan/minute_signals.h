/* Measures each rule's signal in each second of one minute file. */
#pragma once

#include "analysis/explain/scan/matcher.h"
#include "analysis/explain/scan/minute_values.h"

/* Adds the tracks of these rows, and of the vitals in the filter's profile. */
void minute_signals_measure(struct matcher *matcher, const struct row_filter *filter,
			    const selected_rows *rows, struct tracks *tracks);

/* Returns how many times larger a change must be to matter, on the filter's host. */
double minute_size_factor(const struct row_filter *filter);
