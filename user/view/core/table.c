#include "view/core/table.h"

#include <stdarg.h>
#include <sys/ioctl.h>
#include <wchar.h>

#include "view/core/figures.h"
#include "view/core/name_fit.h"

/* A wider cell pushes the rest of its own row aside, instead of widening the whole column. */
#define MAX_COLUMN_WIDTH 56
#define GAP 2
#define CELL_SIZE (2 * PATH_MAX)
#define MAX_INDENT 40
/* With less room than this, a name runs on into the next line. */
#define MIN_NAME_WIDTH 16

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

void table_add_function(struct table *table, uint32_t depth, enum frame_kind kind, const char *name)
{
	autobuf struct buf start = {};

	buf_printf(&start, "%*s", 2 * (int)MIN(depth, MAX_INDENT), "");
	if (depth > MAX_INDENT)
		buf_printf(&start, "%u: ", depth);
	buf_add_text(&start, kind_tag(kind));
	vec_push(&table->functions, (struct table_function){ table->cell_count, start.len, kind });
	table_add_cell(table, "%s%s", start.at, name);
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
	table->functions.len = 0;
}

/* Returns 0 unless the output is a terminal. */
static int terminal_width(FILE *out)
{
	struct winsize size;

	return ioctl(fileno(out), TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

static void print_fitted(struct table *table, const struct table_function *function,
			 const char *text, int used, int line_width, FILE *out)
{
	const char *name = text + function->name_at;
	int room = line_width - (used + (int)function->name_at) % line_width;
	autofree char *fitted =
		name_fit(name, function->kind, room < MIN_NAME_WIDTH ? room + line_width : room);

	fprintf(out, "%.*s%s", (int)function->name_at, text, fitted);
	if (strcmp(fitted, name) != 0)
		table_add_note(table, "… shortens a name to fit. In a pipe, names are whole.");
}

static void print_cells(struct table *table, FILE *out)
{
	const char *text = table->cells.at;
	int spaces = 0; /* They are held back, so that no line ends in spaces. */
	int used = 0, line_width = terminal_width(out);
	size_t fitted = 0;

	for (size_t cell = 0; cell < table->cell_count; cell++, text += strlen(text) + 1) {
		const struct table_column *column = &table->columns.at[cell % table->columns.len];
		int width = display_width(text), slack = MAX(column->width - width, 0);

		spaces += column->alignment == ALIGN_RIGHT ? slack : 0;
		if (*text) {
			used += fprintf(out, "%*s", spaces, "");
			spaces = 0;
		}
		if (fitted < table->functions.len && table->functions.at[fitted].cell == cell &&
		    line_width)
			print_fitted(table, &table->functions.at[fitted++], text, used, line_width,
				     out);
		else
			fputs(text, out);
		used += width;
		spaces += GAP + (column->alignment == ALIGN_LEFT ? slack : 0);
		if (column == &vec_last(&table->columns)) {
			fputc('\n', out);
			spaces = used = 0;
		}
	}
}

void table_flush(struct table *table, FILE *out)
{
	print_cells(table, out);
	buf_truncate(&table->cells, 0);
	table->cell_count = table->functions.len = 0;
}

void table_print(struct table *table, FILE *out)
{
	print_cells(table, out);
	for (uint32_t note = 0; note < dict_count(&table->notes); note++)
		fprintf(out, "# %s\n", (const char *)dict_key(&table->notes, note));
}

void table_free(struct table *table)
{
	vec_free(&table->columns);
	free(table->cells.at);
	vec_free(&table->functions);
	dict_free(&table->notes);
}
