/* A text table whose columns are as wide as their cells. A zeroed table is empty. */
#pragma once

#include "base/dict.h"
#include "model/frame_name.h"

#define NOT_AVAILABLE "n/a"

enum alignment {
	ALIGN_RIGHT,
	ALIGN_LEFT,
};

struct table_column {
	enum alignment alignment;
	int width;
};

/* A cell that ends with a function's name. */
struct table_function {
	size_t cell, name_at;
	enum frame_kind kind;
};

struct table {
	VEC(struct table_column) columns;
	struct buf cells; /* The titles and then each row's cells, each ending in a NUL. */
	size_t cell_count;
	VEC(struct table_function) functions;
	struct dict notes;
};

/* Adds a column. All columns must be added before the first cell. */
void table_add_column(struct table *table, const char *title, enum alignment alignment);

/* Adds the next cell, going from left to right and row by row. The text must be escaped already. */
void table_add_cell(struct table *table, const char *format, ...) PRINTF_LIKE(2);

/*
 * Adds a row's last cell: a function with the tag of its kind, indented to its depth in a tree. On
 * a terminal, its name is shortened to fit the line.
 */
void table_add_function(struct table *table, uint32_t depth, enum frame_kind kind,
			const char *name);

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
void table_print(struct table *table, FILE *out);
void table_free(struct table *table);
