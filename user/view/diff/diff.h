/* Prints a diff as a table or as JSON. The flame graph of a diff uses the same texts. */
#pragma once

#include "analysis/diff/diff_groups.h"
#include "base/clock.h"

struct diff_view {
	const struct diff *diff;
	const char *weight;
	const char *normalized_by;
	char unit[EVENT_NAME_SIZE + 32];
	double scale; /* Multiplying by this turns a change's values into the unit. */
	bool by_total, shows_noise;
	bool is_tree; /* The rows are those of diff_follow_calls(). */
	size_t limit;
	enum diff_grouping by;
};

/* Sets `normalized_by`, `unit` and `scale`. The view must have its weight. */
void diff_view_set_unit(struct diff_view *view, enum normalization by);

/*
 * Returns a text like "base: 2026-12-25 03:12:00 to 03:13:00 (UTC +0000), 512 samples, 1.25 cores".
 * The caller frees it.
 */
char *diff_side_text(const struct diff_view *view, enum side side);

/* Returns the size of a change with its sign, such as "+1.25". */
struct short_text diff_change_text(const struct diff_view *view, const struct change *change);

/* Lists the caveats of both sides, each starting with its side's name. The caller frees them. */
name_vec diff_caveats(const struct diff_view *view);

/* Returns a new object with all of the diff's JSON except its rows. */
json_t *diff_head_json(const struct diff_view *view);

void diff_print_text(const struct diff_view *view, FILE *out);
void diff_print_json(const struct diff_view *view, FILE *out);
