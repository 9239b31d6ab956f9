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

#define NO_WAITS_RECORDED \
	"no waits were recorded in that time. `flamelog record` does that unless --waits is none"

/* Returns why the totals cannot be of the --time that was asked for, or NULL if they can. */
const char *why_no_such_time(const struct totals *totals);

/* Says what a time of that kind leaves out without --idle. */
const char *idle_note(enum time_kind time);
