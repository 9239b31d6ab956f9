/* A count is shown with its rate, and a level with its mean and its range. */
#include "base/clock.h"
#include "view/core/caveats.h"
#include "view/core/json.h"
#include "view/core/period_columns.h"
#include "view/usage/stat.h"

static const struct {
	const char *name, *suffix;
	double stored_per_json, stored_per_text;
	int decimals;
} units[] = {
	[UNIT_NONE] = { "", "", 1, 1, 0 },
	[UNIT_NANOSECONDS] = { "nanoseconds", "s", 1, SECOND, 2 },
	[UNIT_BYTES] = { "bytes", "Mi", 1, 1024 * 1024, 0 },
	[UNIT_MEGAHERTZ] = { "MHz", "MHz", 1, 1, 0 },
	[UNIT_MILLICORES] = { "millicores", "m", 1, 1, 0 },
	[UNIT_HUNDREDTHS] = { "", "", 100, 100, 2 },
};

static enum vital_unit unit_of(const struct vital_total *row)
{
	return vital_families[row->vital].unit;
}

static struct short_text value_text(const struct vital_total *row, double value)
{
	enum vital_unit unit = unit_of(row);
	struct short_text out;

	snprintf(out.text, sizeof(out.text), "%.*f%s", units[unit].decimals,
		 value / units[unit].stored_per_text, units[unit].suffix);
	return out;
}

static void add_value_cells(const struct vital_total *row, struct table *table)
{
	if (row->kind == VITAL_IS_TEXT) {
		table_add_cell(table, "%s", "");
		table_add_cell(table, "%s", row->texts.at);
	} else if (row->kind == VITAL_IS_LEVEL) {
		table_add_cell(table, "%s", value_text(row, level_mean(&row->level)).text);
		table_add_cell(table, "%s to %s", value_text(row, (double)row->level.least).text,
			       value_text(row, (double)row->level.most).text);
	} else {
		table_add_cell(table, "%s", value_text(row, (double)row->count).text);
		if (unit_of(row) == UNIT_NANOSECONDS)
			table_add_cell(table, "%.2f%% of %s time", row->percent,
				       row->sums_cpus ? "all CPUs'" : "the");
		else
			table_add_cell(table, "%.1f a second%s", row->per_second,
				       row->sums_cpus ? " on all CPUs together" : "");
	}
}

void vitals_print_text(const struct vital_totals *totals, FILE *out)
{
	CLEANUP(table_free) struct table table = {};

	period_columns_add(&totals->periods, false, &table);
	table_add_column(&table, "Vital", ALIGN_LEFT);
	table_add_column(&table, "Of", ALIGN_LEFT);
	table_add_column(&table, "Value", ALIGN_RIGHT);
	table_add_column(&table, "", ALIGN_LEFT);
	vec_each(row, &totals->rows) {
		period_cells_add(&totals->periods, false, row->period, &table);
		table_add_cell(&table, "%s", row->name);
		table_add_cell(&table, "%s", row->subject);
		add_value_cells(row, &table);
	}
	vec_each(vital, &totals->absent)
		table_add_note(&table, "%s is n/a: %s.", vital_families[*vital].name,
			       vital_families[*vital].why_absent);
	table_print(&table, out);
}

static json_t *values_json(const struct vital_total *row)
{
	double scale = units[unit_of(row)].stored_per_json;

	if (row->kind == VITAL_IS_TEXT)
		return json_pack("{ss ss}", "kind", "text", "value", row->texts.at);
	if (row->kind == VITAL_IS_COUNT)
		return json_pack(
			"{ss so so so*}", "kind", "count", "value", number_json((double)row->count),
			"per_second", number_json(row->per_second), "percent",
			unit_of(row) == UNIT_NANOSECONDS ? number_json(row->percent) : NULL);
	return json_pack("{ss so so so}", "kind", "level", "value",
			 number_json(level_mean(&row->level) / scale), "min",
			 number_json((double)row->level.least / scale), "max",
			 number_json((double)row->level.most / scale));
}

void vitals_print_json(const struct vital_totals *totals, FILE *out)
{
	CLEANUP(name_vec_free) name_vec caveats = caveats_of_source(&totals->periods.coverage);
	json_t *json = span_json(totals->periods.coverage.recorded);
	json_t *rows = json_array(), *unavailable = json_object();

	vec_each(row, &totals->rows) {
		json_t *item = period_json(row->period);

		json_object_update_new(item, json_pack("{ss ss so}", "name", row->name, "of",
						       row->subject, "unit",
						       text_json(units[unit_of(row)].name)));
		json_object_update_new(item, values_json(row));
		json_array_append_new(rows, item);
	}
	vec_each(vital, &totals->absent)
		json_object_set_new(unavailable, vital_families[*vital].name,
				    json_string(vital_families[*vital].why_absent));
	json_object_update_new(json, json_pack("{so so so}", "warnings", texts_json(&caveats),
					       "unavailable", unavailable, "rows", rows));
	print_json(json, out);
}
