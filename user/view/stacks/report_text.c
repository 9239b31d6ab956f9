#include "base/text.h"
#include "view/core/caveats.h"
#include "view/core/figures.h"
#include "view/core/messages.h"
#include "view/stacks/report.h"

static const char *const titles[RANK_KEY_COUNT] = { "Command", "Shared object", "Symbol",
						    "Source line", "Reason" };

/* For one host a percentage is enough. For a fleet, cores show what a function costs. */
static bool shows_cores(const struct report *report)
{
	return dict_count(&report->totals->coverage.source.hosts) > 1 &&
	       streq(report->weight, WEIGHT_CPU);
}

static void add_key_cell(struct table *table, const struct ranked *row, enum rank_key key,
			 bool is_last)
{
	if (key == RANK_BY_SYMBOL && is_last)
		table_add_function(table, 0, row->kind, row->symbol);
	else if (key == RANK_BY_SYMBOL)
		table_add_cell(table, "%s%s", kind_tag(row->kind), row->symbol);
	else if (key == RANK_BY_REASON)
		table_add_cell(table, "%s", reason_text(row->reason).text);
	else if (key == RANK_BY_LINE && *row->file)
		table_add_cell(table, "%s:%u", basename(row->file), row->line);
	else if (key == RANK_BY_LINE)
		table_add_cell(table, NOT_AVAILABLE);
	else
		table_add_cell(table, "%s",
			       key == RANK_BY_COMM ? row->comm
			       : *row->dso	   ? row->dso
						   : "-");
}

static void add_amount_columns(const struct report *report, struct table *table, const char *title)
{
	table_add_column(table, title, ALIGN_RIGHT);
	if (weight_has_waits(report->weight))
		table_add_column(table, "Time", ALIGN_RIGHT);
	if (shows_cores(report))
		table_add_column(table, "Cores", ALIGN_RIGHT);
	table_add_column(table, "95% range", ALIGN_RIGHT);
	table_add_column(table, "Samples", ALIGN_RIGHT);
}

static void add_share(struct table *table, struct amount part, struct amount whole)
{
	table_add_cell(table, "%6.2f%%", 100 * share_of(part.weight, whole.weight));
}

static void add_amount(const struct report *report, struct table *table, struct amount part)
{
	struct interval interval = report_interval(report, part);

	add_share(table, part, report->totals->all);
	if (weight_has_waits(report->weight))
		table_add_cell(table, "%s", duration_text((double)part.weight).text);
	if (shows_cores(report))
		table_add_cell(table, "%s", figure_text(report_cores(report, part)).text);
	table_add_cell(table, "%.1f-%.1f%%", 100 * interval.low, 100 * interval.high);
	table_add_cell(table, "%lu", part.samples);
}

static void add_ranking(const struct report *report, struct table *table)
{
	const struct counter_view counters = report_counters(report);
	const struct rank_keys *keys = report->keys;
	const struct ranked *rows = report->ranking->rows.at;
	bool has_total = !rank_keys_have(keys, RANK_BY_LINE);
	struct amount all = report->totals->all;

	add_amount_columns(report, table, "Self");
	if (has_total)
		table_add_column(table, "Total", ALIGN_RIGHT);
	counter_columns_add(&counters, table);
	for (size_t column = 0; column < keys->len; column++)
		table_add_column(table, titles[keys->at[column]], ALIGN_LEFT);

	for (size_t i = 0; i < report->row_count; i++) {
		add_amount(report, table, rows[i].self);
		if (has_total)
			add_share(table, rows[i].total, all);
		counter_cells_add(&counters, rows[i].number, table);
		for (size_t column = 0; column < keys->len; column++)
			add_key_cell(table, &rows[i], keys->at[column], column + 1 == keys->len);
	}
	if (report->row_count < report->ranking->rows.len)
		table_add_note(table, "%zu more rows; --limit 0 shows all.",
			       report->ranking->rows.len - report->row_count);
}

static void add_tree_row(const struct report *report, const struct tree_row *row,
			 struct table *table)
{
	const struct counter_view counters = report_counters(report);

	add_amount(report, table, row->total);
	add_share(table, row->self, report->totals->all);
	counter_cells_add(&counters, row->number, table);
	table_add_function(table, row->depth, row->kind, row->name);
}

static void print_tree_rows(const struct report *report, struct table *table, FILE *out)
{
	const struct counter_view counters = report_counters(report);

	add_amount_columns(report, table, "Total");
	table_add_column(table, "Self", ALIGN_RIGHT);
	counter_columns_add(&counters, table);
	table_add_column(table, "Symbol", ALIGN_LEFT);
	/* A run's rows differ only in the last column, so its first row sets all the widths. */
	vec_each(run, &report->tree->runs) {
		add_tree_row(report, &run->first, table);
		table_drop_rows(table);
	}
	call_tree_each(row, report->tree) {
		add_tree_row(report, row, table);
		table_flush(table, out);
	}
}

static void add_counter_notes(const struct report *report, struct table *table)
{
	vec_each(column, &report_counters(report).sums->columns) {
		if (column->is_secondary || column->is_of_sampled_events)
			continue;
		table_add_note(
			table,
			"A counter covers what the thread did since its last sample, not the "
			"function alone.");
		if (report->totals->coverage.minutes.exact_counters)
			table_add_note(table, "What a thread counted after its last sample is "
					      "[unsampled]; see --weight COUNTER.");
	}
}

void report_print_text(const struct report *report, FILE *out)
{
	CLEANUP(table_free) struct table table = {};
	struct amount all = report->totals->all;

	fprintf(out, "# %lu sample%s", all.samples, plural(all.samples));
	if (!streq(report->weight, WEIGHT_SAMPLES))
		fprintf(out, ", %s", weight_text(all.weight, report->weight).text);
	if (shows_cores(report))
		fprintf(out, ", %s cores on %u hosts", figure_text(report_cores(report, all)).text,
			dict_count(&report->totals->coverage.source.hosts));
	fputc('\n', out);
	add_counter_notes(report, &table);
	if (report->totals->time != TIME_CPU && !report->totals->with_idle)
		table_add_note(&table, "%s", idle_note(report->totals->time));
	if (report->tree)
		print_tree_rows(report, &table, out);
	else
		add_ranking(report, &table);
	table_print(&table, out);
}
