/* A flame graph as one SVG or HTML file with its script inside, or as JSON. */
#pragma once

#include "view/diff/diff.h"

struct flame {
	const struct totals *totals;
	const struct call_tree *tree;
	const char *title, *weight;
	unsigned width;
	bool by_ipc; /* the tree must have it */
	bool hangs_down;
	const struct diff_view *diff; /* or NULL; the totals are then its joined ones */
	const struct amount *matched; /* by a search, or NULL */
};

void flame_print_svg(const struct flame *flame, FILE *out);
void flame_print_json(const struct flame *flame, FILE *out);
void flame_print_html(const struct flame *flame, FILE *out);
