/* What `stat` prints: CPU usage, vitals, and a command's counts. Each is text or JSON. */
#pragma once

#include "analysis/core/vital_totals.h"
#include "analysis/usage/repeats.h"
#include "analysis/usage/usage.h"

/* `limit` is of the rows in each period, and 0 is none. */
void usage_print_text(const struct usage_table *usage, size_t limit, FILE *out);
void usage_print_json(const struct usage_table *usage, size_t limit, FILE *out);

void vitals_print_text(const struct vital_totals *totals, FILE *out);
void vitals_print_json(const struct vital_totals *totals, FILE *out);

/* The metadata has the counters that were wanted but could not be counted. */
void repeats_print_text(const struct repeats *repeats, const struct metadata *metadata, FILE *out);
void repeats_print_json(const struct repeats *repeats, const struct metadata *metadata, FILE *out);
