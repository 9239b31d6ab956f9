/* Measures each rule's signal in each second of one minute file. */
#pragma once

#include "analysis/core/totals.h"
#include "analysis/explain/matcher.h"

/*
 * A signal's track is named "CAUSE SUBJECT", and that of its divisor "CAUSE/ SUBJECT". Blocks store
 * these names.
 */
#define DIVISOR_MARK "/"
#define OWN_TRACK "own" /* flamelog's own CPU time, in cores */

/* Adds the tracks of these rows, and of the vitals in the filter's profile. */
void minute_signals_measure(struct matcher *matcher, const struct row_filter *filter,
			    const selected_rows *rows, struct tracks *tracks);

/* Returns how many times larger a change must be to matter, on the filter's host. */
double minute_size_factor(const struct row_filter *filter);
