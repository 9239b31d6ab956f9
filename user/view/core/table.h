/* A text table whose columns are as wide as their cells. A zeroed table is empty. */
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
	struct buf cells; /* The titles and then each row's cells, each ending in a NUL. */
	size_t cell_count;
	struct dict notes;
};

/* Adds a column. All columns must be added before the first cell. */
void table_add_column(struct table *table, const char *title, enum alignment alignment);

/* Adds the next cell, going from left to right and row by row. The text must be escaped already. */
void table_add_cell(struct table *table, const char *format, ...) PRINTF_LIKE(2);

/* Adds a line to print below the table. A repeated note is printed once. */
void table_add_note(struct table *table, const char *format, ...) PRINTF_LIKE(2);

/*
 * To print a table that is too large to hold, add its rows twice. The first time, call
 * table_drop_rows() after each row, which keeps only the widths. The second time, call
 * table_flush().
 */
void table_drop_rows(struct table *table);
void table_flush(struct table *table, FILE *out);

/* Prints the rows that the table holds, and then its notes. */
void table_print(const struct table *table, FILE *out);
void table_free(struct table *table);
