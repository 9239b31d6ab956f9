/* A text table whose columns are as wide as their cells. All zeroes is an empty one. */
#pragma once

#include "base/dict.h"

#define NOT_AVAILABLE "n/a"

enum alignment {
	ALIGN_RIGHT,
	ALIGN_LEFT,
};

struct table_column {
	enum alignment alignment;
	int width;
};

struct table {
	VEC(struct table_column) columns;
	struct buf cells; /* the titles and then row after row, each with a NUL */
	size_t cell_count;
	struct dict notes;
};

/* All columns come before the first cell. */
void table_add_column(struct table *table, const char *title, enum alignment alignment);

/* The text must be safe to show. */
void table_add_cell(struct table *table, const char *format, ...) PRINTF_LIKE(2);

/* A line to go below the table, once however often it is added. */
void table_add_note(struct table *table, const char *format, ...) PRINTF_LIKE(2);

/*
 * For more rows than are worth holding, add them twice. The first time, drop each after it has
 * widened the columns. The second time, flush each.
 */
void table_drop_rows(struct table *table);
void table_flush(struct table *table, FILE *out);

void table_print(const struct table *table, FILE *out);
void table_free(struct table *table);
