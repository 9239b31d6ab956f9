/* What a reader must know before trusting a result, as sentences for any view to show. */
#pragma once

#include "analysis/core/totals.h"
#include "analysis/usage/usage.h"
#include "base/clock.h"

/* Lost samples, cut stacks, unread files, and the recorder's advice. */
name_vec caveats_list(const struct totals *totals, const char *weight);
name_vec caveats_of_usage(const struct usage_table *usage);

/* Only the files that could not be read. */
name_vec caveats_of_source(const struct coverage *coverage);

/* "2026-12-25 03:12:00 to 03:13:00 (CET +0100)". The caller frees it. */
char *span_text(struct time_span span);

/* "1.52 s of CPU time", "300 page-faults". */
struct short_text weight_text(uint64_t amount, const char *weight);
