/* Describes the columns of a usage table, so that its text and its JSON agree. */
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
	const char *title; /* NULL if only the JSON has this field. */
	enum figure_style style;
	unsigned groupings; /* The groupings that have it, with one bit for each. */
	/* Says why it may be missing. It is NULL if a missing value just means that none is set. */
	const char *why_absent;
};

typedef VEC(struct usage_field) usage_field_vec;

/* Returns the table's fields in the order of their columns. The caller frees the array. */
usage_field_vec usage_fields(const struct usage_table *usage);

/* Returns whether the row is among the first `limit` of its period. */
bool usage_row_is_within(const struct usage_table *usage, const struct usage_row *row,
			 size_t limit);
