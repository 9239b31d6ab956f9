#include "view/core/caveats.h"
#include "view/core/figures.h"
#include "view/core/json.h"
#include "view/core/table.h"
#include "view/time/timeline.h"

void bursts_print_text(const struct bursts *bursts, size_t count, const char *weight, FILE *out)
{
	CLEANUP(table_free) struct table table = {};
	struct rate_unit unit = rate_unit_of(weight);

	if (!count) {
		fputs("# No function has a burst beyond sampling noise.\n", out);
		return;
	}
	table_add_column(&table, "From", ALIGN_LEFT);
	table_add_column(&table, "For", ALIGN_RIGHT);
	table_add_column(&table, unit.name, ALIGN_RIGHT);
	table_add_column(&table, "usual", ALIGN_RIGHT);
	table_add_column(&table, "Share", ALIGN_RIGHT);
	table_add_column(&table, "usual", ALIGN_RIGHT);
	table_add_column(&table, "Samples", ALIGN_RIGHT);
	table_add_column(&table, "Shared object", ALIGN_LEFT);
	table_add_column(&table, "Symbol", ALIGN_LEFT);
	for (const struct burst *burst = bursts->rows.at; burst < bursts->rows.at + count;
	     burst++) {
		table_add_cell(&table, "%s", time_text(burst->window.start).text);
		table_add_cell(&table, "%s", round_duration_text(span_length(burst->window)).text);
		table_add_cell(&table, "%s", figure_text(burst->rate * unit.per_nanoseconds).text);
		table_add_cell(&table, "%s",
			       figure_text(burst->usual_rate * unit.per_nanoseconds).text);
		table_add_cell(&table, "%.1f%%", 100 * burst->share);
		table_add_cell(&table, "%.1f%%", 100 * burst->usual_share);
		table_add_cell(&table, "%lu", burst->amount.samples);
		table_add_cell(&table, "%s", burst->dso);
		table_add_function(&table, 0, burst->kind, burst->symbol);
	}
	if (count < bursts->rows.len)
		table_add_note(&table, "%zu more rows; --limit 0 shows all.",
			       bursts->rows.len - count);
	table_add_note(&table, "To see the first: flamelog report --since '%s' --until '%s'",
		       time_text(bursts->rows.at->window.start).text,
		       time_text(bursts->rows.at->window.end).text);
	table_print(&table, out);
}

void bursts_print_json(const struct bursts *bursts, size_t count, const struct totals *totals,
		       const char *weight, FILE *out)
{
	CLEANUP(name_vec_free) name_vec caveats = caveats_list(totals, weight);
	json_t *json = span_json(totals->coverage.recorded), *rows = json_array();
	struct rate_unit unit = rate_unit_of(weight);

	for (const struct burst *burst = bursts->rows.at; count--; burst++) {
		json_t *row = span_json(burst->window);

		json_object_update_new(
			row,
			json_pack("{ss ss ss sI sf sf sf sf}", "symbol", burst->symbol, "kind",
				  frame_kind_word(burst->kind), "dso", burst->dso, "samples",
				  burst->amount.samples, "rate", burst->rate * unit.per_nanoseconds,
				  "usual_rate", burst->usual_rate * unit.per_nanoseconds, "share",
				  burst->share, "usual_share", burst->usual_share));
		json_array_append_new(rows, row);
	}
	json_object_update_new(json, json_pack("{ss so so}", "unit", unit.name, "warnings",
					       texts_json(&caveats), "rows", rows));
	print_json(json, out);
}
