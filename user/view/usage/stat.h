/* Prints the answers of `stat`, as text or as JSON: CPU usage, vitals, and a command's counts. */
#pragma once

#include "analysis/core/vital_totals.h"
#include "analysis/usage/repeats.h"
#include "analysis/usage/usage.h"

/* These print at most `limit` rows for each period, or all of them if it is 0. */
void usage_print_text(const struct usage_table *usage, size_t limit, FILE *out);
void usage_print_json(const struct usage_table *usage, size_t limit, FILE *out);

void vitals_print_text(const struct vital_totals *totals, FILE *out);
void vitals_print_json(const struct vital_totals *totals, FILE *out);

/* These print a command's counts. The metadata lists the counters that could not be counted. */
void repeats_print_text(const struct repeats *repeats, const struct metadata *metadata, FILE *out);
void repeats_print_json(const struct repeats *repeats, const struct metadata *metadata, FILE *out);
