#include "view/core/table.h"

#include <stdarg.h>
#include <wchar.h>

/* A wider cell pushes the rest of its own row aside, instead of widening the whole column. */
#define MAX_COLUMN_WIDTH 56
#define GAP 2
#define CELL_SIZE (2 * PATH_MAX)

static int display_width(const char *text)
{
	wchar_t characters[CELL_SIZE];
	size_t count = mbstowcs(characters, text, ARRAY_SIZE(characters));

	return count > ARRAY_SIZE(characters) ? (int)strlen(text) : wcswidth(characters, count);
}

void table_add_column(struct table *table, const char *title, enum alignment alignment)
{
	vec_push(&table->columns, (struct table_column){ alignment });
	table_add_cell(table, "%s", title);
}

void table_add_cell(struct table *table, const char *format, ...)
{
	struct table_column *column = &table->columns.at[table->cell_count++ % table->columns.len];
	char text[CELL_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	int width = display_width(text);

	column->width = MAX(column->width, MIN(width, MAX_COLUMN_WIDTH));
	buf_add(&table->cells, text, strlen(text) + 1);
}

void table_add_note(struct table *table, const char *format, ...)
{
	char text[CELL_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	dict_add_text(&table->notes, text);
}

void table_drop_rows(struct table *table)
{
	size_t end = 0;

	for (table->cell_count = 0; table->cell_count < table->columns.len; table->cell_count++)
		end += strlen(table->cells.at + end) + 1;
	buf_truncate(&table->cells, end);
}

static void print_cells(const struct table *table, FILE *out)
{
	const char *text = table->cells.at;
	int spaces = 0; /* They are held back, so that no line ends in spaces. */

	for (size_t cell = 0; cell < table->cell_count; cell++, text += strlen(text) + 1) {
		const struct table_column *column = &table->columns.at[cell % table->columns.len];
		int slack = column->width - display_width(text);

		slack = MAX(slack, 0);
		spaces += column->alignment == ALIGN_RIGHT ? slack : 0;
		if (*text) {
			fprintf(out, "%*s%s", spaces, "", text);
			spaces = 0;
		}
		spaces += GAP + (column->alignment == ALIGN_LEFT ? slack : 0);
		if (column == &vec_last(&table->columns)) {
			fputc('\n', out);
			spaces = 0;
		}
	}
}

void table_flush(struct table *table, FILE *out)
{
	print_cells(table, out);
	buf_truncate(&table->cells, 0);
	table->cell_count = 0;
}

void table_print(const struct table *table, FILE *out)
{
	print_cells(table, out);
	for (uint32_t note = 0; note < dict_count(&table->notes); note++)
		fprintf(out, "# %s\n", (const char *)dict_key(&table->notes, note));
}

void table_free(struct table *table)
{
	vec_free(&table->columns);
	free(table->cells.at);
	dict_free(&table->notes);
}
