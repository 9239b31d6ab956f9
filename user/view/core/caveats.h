/*
 * Words the caveats of an answer: what a reader must know before trusting it. Every view shows the
 * same sentences. The caller frees each list with name_vec_free().
 */
#pragma once

#include "analysis/core/totals.h"
#include "analysis/usage/usage.h"
#include "base/clock.h"

/* Lists unreadable files, lost samples, incomplete stacks and the recorder's advice. */
name_vec caveats_list(const struct totals *totals, const char *weight);

/* Lists those of the same caveats that apply to a usage table. */
name_vec caveats_of_usage(const struct usage_table *usage);

/* Lists only how the answer suffered from thinned minutes. */
name_vec caveats_of_thinning(const struct coverage *coverage);

/* Lists that, the files that could not be read, and the hosts whose recordings end early. */
name_vec caveats_of_source(const struct coverage *coverage);

/* Returns a text like "2026-12-25 03:12:00 to 03:13:00 (CET +0100)". The caller frees it. */
char *span_text(struct time_span span);

/* Returns a text like "1.52 s of CPU time" or "300 page-faults". */
struct short_text weight_text(uint64_t amount, const char *weight);
