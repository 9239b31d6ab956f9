/* Measures each rule's signal in each second of one minute file. */
#pragma once

#include "analysis/core/totals.h"
#include "analysis/explain/scan/matcher.h"

/*
 * A signal's track is named "CAUSE SUBJECT", and that of its divisor "CAUSE/ SUBJECT". Blocks store
 * these names.
 */
#define DIVISOR_MARK "/"
/* A track "CAUSE= SUBJECT" has a value in a minute's first second, which holds for all of it. */
#define STEADY_MARK "="
/* The subject of a mix is a service, this, and a function. No function's name has it. */
#define FUNCTION_MARK ';'
#define OWN_TRACK "own" /* flamelog's own CPU time, in cores */

/* Adds the tracks of these rows, and of the vitals in the filter's profile. */
void minute_signals_measure(struct matcher *matcher, const struct row_filter *filter,
			    const selected_rows *rows, struct tracks *tracks);

/* Returns how many times larger a change must be to matter, on the filter's host. */
double minute_size_factor(const struct row_filter *filter);
