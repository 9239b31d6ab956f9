/* Prints a call tree as a flame graph. style.h decides each frame's colour. */
#pragma once

#include "view/diff/diff.h"

struct flame {
	const struct totals *totals;
	const struct call_tree *tree;
	const char *title, *weight;
	unsigned width;
	bool by_ipc;		      /* colour by IPC; the tree must have the counters for it */
	bool hangs_down;	      /* put the roots at the top */
	const struct diff_view *diff; /* or NULL; in a diff, `totals` covers both sides */
	const struct amount *matched; /* what a search matched, or NULL */
};

/* Such a graph is coloured by how much each frame waited. */
static inline bool flame_is_of_wall_time(const struct flame *flame)
{
	return flame->totals->time == TIME_WALL;
}

/* Prints a self-contained SVG file, with a script for zooming and searching. */
void flame_print_svg(const struct flame *flame, FILE *out);

/* Prints the frames as JSON, from which the page of `flamelog serve` draws its own graph. */
void flame_print_json(const struct flame *flame, FILE *out);

/* Prints the same SVG inside an HTML page, where it scales to the window's width. */
void flame_print_html(const struct flame *flame, FILE *out);
