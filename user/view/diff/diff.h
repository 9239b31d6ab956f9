/* A diff as a table and as JSON. */
#pragma once

#include "analysis/diff/diff.h"
#include "base/clock.h"

struct diff_view {
	const struct diff *diff;
	const char *weight;
	const char *normalized_by;
	char unit[EVENT_NAME_SIZE + 32];
	double scale; /* from a change's values to the unit */
	bool by_total, shows_noise;
	size_t limit;
};

/* Sets `normalized_by`, `unit` and `scale`. The view must have its weight. */
void diff_view_set_unit(struct diff_view *view, enum normalization by);

/* "base: 2026-12-25 03:12:00 to 03:13:00 (UTC +0000), 512 samples, 1.25 cores". */
char *diff_side_text(const struct diff_view *view, enum side side);

/* "+1.25". */
struct short_text diff_change_text(const struct diff_view *view, const struct change *change);

/* Both sides' caveats, each with its side's name. */
name_vec diff_caveats(const struct diff_view *view);

/* A new object with all but the rows. */
json_t *diff_head_json(const struct diff_view *view);

void diff_print_text(const struct diff_view *view, FILE *out);
void diff_print_json(const struct diff_view *view, FILE *out);
