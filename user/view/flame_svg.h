/* A flame graph as one SVG file, with its script inside. */
#pragma once

#include "query/call_tree.h"

struct flame {
	const struct totals *totals;
	const struct call_tree *tree;
	const char *title, *weight;
	unsigned width;
	bool by_ipc; /* the tree must have it */
};

void flame_print_svg(const struct flame *flame, FILE *out);
