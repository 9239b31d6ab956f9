/* The figures of a usage table: their names, and the groupings that have each. */
#pragma once

#include "analysis/usage/usage.h"

enum figure_style {
	STYLE_PERCENT,
	STYLE_COUNT,
	STYLE_SECONDS,
	STYLE_MILLICORES,
	STYLE_MEBIBYTES,
};

struct usage_field {
	int figure;
	const char *name;
	const char *title; /* NULL if only JSON has it */
	enum figure_style style;
	unsigned groupings;	/* a bit for each */
	const char *why_absent; /* NULL if it is absent only where nothing is set */
};

typedef VEC(struct usage_field) usage_field_vec;

/* In the order of their columns. */
usage_field_vec usage_fields(enum grouping by);

/* Whether the row is among the first `limit` of its period. */
bool usage_row_is_within(const struct usage_table *usage, const struct usage_row *row,
			 size_t limit);
