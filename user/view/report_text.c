#include <wchar.h>

#include "base/text.h"
#include "query/interval.h"
#include "view/caveats.h"
#include "view/report.h"

#define MAX_COLUMN_WIDTH 44
#define MAX_INDENT 40

static const char *const titles[RANK_KEY_COUNT] = { "Command", "Shared object", "Symbol",
						    "Source line" };

/* As in perf, with two more kinds. */
static const char *kind_tag(enum frame_kind kind)
{
	static const char *const tags[] = { "[.] ", "[k] ", "[i] ", "[j] ", "", "" };

	return tags[kind];
}

static int display_width(const char *text)
{
	wchar_t characters[2 * FRAME_NAME_SIZE];
	size_t count = mbstowcs(characters, text, ARRAY_SIZE(characters));

	return count > ARRAY_SIZE(characters) ? (int)strlen(text) : wcswidth(characters, count);
}

static char *cell_text(const struct ranked *row, enum rank_key key)
{
	if (key == RANK_BY_SYMBOL)
		return must_asprintf("%s%s", kind_tag(row->kind), row->symbol);
	if (key == RANK_BY_LINE)
		return *row->file ? must_asprintf("%s:%u", basename(row->file), row->line)
				  : must_strdup("n/a");
	return must_strdup(key == RANK_BY_COMM ? row->comm : *row->dso ? row->dso : "-");
}

static void print_cell(const char *text, int width, bool is_last, FILE *out)
{
	fprintf(out, "  %s%*s", text, is_last ? 0 : MAX(width - display_width(text), 0), "");
}

static void print_amount(struct amount part, struct amount whole, FILE *out)
{
	struct interval interval = share_interval(part, whole);
	char range[32];

	snprintf(range, sizeof(range), "%.1f-%.1f%%", 100 * interval.low, 100 * interval.high);
	fprintf(out, "%6.2f%% %12s %8lu", 100 * share_of(part.weight, whole.weight), range,
		part.samples);
}

static void print_ranking(const struct report *report, FILE *out)
{
	const struct rank_keys *keys = report->keys;
	const struct ranked *rows = report->ranking->rows.at;
	bool has_total = !rank_keys_have(keys, RANK_BY_LINE);
	struct amount all = report->totals->all;
	int widths[RANK_KEY_COUNT];

	fprintf(out, "%7s %12s %8s", "Self", "95% range", "Samples");
	if (has_total)
		fprintf(out, "  %7s", "Total");
	for (size_t column = 0; column < keys->len; column++) {
		widths[column] = display_width(titles[keys->at[column]]);
		for (size_t i = 0; i < report->row_count; i++) {
			autofree char *text = cell_text(&rows[i], keys->at[column]);

			widths[column] =
				MAX(widths[column], MIN(display_width(text), MAX_COLUMN_WIDTH));
		}
		print_cell(titles[keys->at[column]], widths[column], column + 1 == keys->len, out);
	}
	fputc('\n', out);

	for (size_t i = 0; i < report->row_count; i++) {
		print_amount(rows[i].self, all, out);
		if (has_total)
			fprintf(out, "  %6.2f%%", 100 * share_of(rows[i].total.weight, all.weight));
		for (size_t column = 0; column < keys->len; column++) {
			autofree char *text = cell_text(&rows[i], keys->at[column]);

			print_cell(text, widths[column], column + 1 == keys->len, out);
		}
		fputc('\n', out);
	}
	if (report->row_count < report->ranking->rows.len)
		fprintf(out, "(%zu more rows; --limit 0 shows all)\n",
			report->ranking->rows.len - report->row_count);
}

static void print_tree(const struct report *report, FILE *out)
{
	struct amount all = report->totals->all;

	fprintf(out, "%7s %12s %8s  %7s  %s\n", "Total", "95% range", "Samples", "Self", "Symbol");
	vec_each(row, &report->tree->rows) {
		print_amount(row->total, all, out);
		fprintf(out, "  %6.2f%%  %*s", 100 * share_of(row->self.weight, all.weight),
			2 * (int)MIN(row->depth, MAX_INDENT), "");
		if (row->depth > MAX_INDENT)
			fprintf(out, "%u: ", row->depth);
		fprintf(out, "%s%s\n", kind_tag(row->kind), row->name);
	}
}

void report_print_text(const struct report *report, FILE *out)
{
	struct amount all = report->totals->all;

	fprintf(out, "# %lu sample%s", all.samples, plural(all.samples));
	if (!streq(report->weight, WEIGHT_SAMPLES))
		fprintf(out, ", %s", weight_text(all.weight, report->weight).text);
	fputc('\n', out);
	(report->tree ? print_tree : print_ranking)(report, out);
}
