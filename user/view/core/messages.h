/*
 * Texts for the messages that say what a command read, or why it has no answer. The caller frees
 * each of them.
 */
#pragma once

#include "analysis/core/totals.h"

/* Returns the selection's ClickHouse URL, or its archives with commas between them. */
char *source_text(const struct selection *selection);

/* Returns the names with commas between them, or NULL if there are none. */
char *name_set_text(const struct dict *names);

/* Returns the likeliest reason why the totals of this selection have no samples. */
char *why_no_samples(const struct selection *selection, const struct totals *totals);

/* Returns why no sample has this weight, and which weights there are. */
char *why_no_weight(const struct totals *totals, const char *weight);
