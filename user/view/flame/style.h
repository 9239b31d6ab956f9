/*
 * The rule for a frame's colour. Its label comes from view/core/name_fit.h, and the call tree gives
 * it its depth, its weight, and the weight of everything to its left.
 *
 * The page of `flamelog serve` follows the same rule, in user/web/flame/style.ts. Change the two
 * together: tests/cli/web/test_flame_style.py compares what they draw.
 */
#pragma once

#include "analysis/stacks/call_tree.h"

/* The hue is in degrees, and the other two are percentages. */
struct colour {
	int hue, saturation, lightness;
};

/* Returns the colour that stands for a kind of frame in a legend. */
struct colour kind_colour(enum frame_kind kind);

/*
 * Returns a shade of the kind's colour. The name alone picks the shade, so that neighbours differ
 * and a function looks the same in every graph.
 */
struct colour function_colour(enum frame_kind kind, const char *name);

/* Returns red for an IPC of 0.25 or less, a pale colour for 1, blue for 4 or more, grey for NAN. */
struct colour ipc_colour(double ipc);

/*
 * Returns orange, blue or grey for a frame that was mostly running, blocked or idle. The colour is
 * paler the more there is of the other two.
 */
struct colour wall_colour(uint64_t total, struct waited waited);

/*
 * Returns red for growth and blue for shrinkage, at full strength for a doubling or a halving.
 * `ratio` is the new value divided by the old one, and exactly 1 gives grey.
 */
struct colour change_colour(double ratio);
