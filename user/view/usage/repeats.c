#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "view/core/json.h"
#include "view/core/table.h"
#include "view/usage/stat.h"

#define NO_TURN "it got no turn on the PMU"

static void add_value(struct table *table, const struct measure *measure, double value)
{
	if (measure->is_time)
		table_add_cell(table, "%.2f ms", value / MILLISECOND);
	else
		table_add_cell(table, "%.*f", measure->ratio ? 2 : 0, value);
}

static double counted_share(const struct measure *measure)
{
	return measure->enabled_ns ? (double)measure->running_ns / (double)measure->enabled_ns : 1;
}

static void add_absent(struct table *table, const char *name, const char *reason)
{
	table_add_cell(table, "%s", name);
	table_add_cell(table, NOT_AVAILABLE);
	while ((table->cell_count + 1) % table->columns.len)
		table_add_cell(table, "%s", "");
	table_add_cell(table, "%s", reason);
}

static void add_measure(struct table *table, const struct measure *measure, bool has_spread)
{
	struct spread spread = measure_spread(measure);

	table_add_cell(table, "%s", measure->ratio ? measure->ratio->title : measure->name);
	add_value(table, measure, spread.mean);
	if (has_spread) {
		if (isnan(spread.deviation))
			table_add_cell(table, NOT_AVAILABLE);
		else
			table_add_cell(table, "%.2f%%",
				       spread.mean > 0 ? 100 * spread.deviation / spread.mean : 0);
		add_value(table, measure, spread.least);
		add_value(table, measure, spread.most);
	}
	if (counted_share(measure) < 0.99)
		table_add_cell(table, "scaled up from %.0f%% of the time",
			       100 * counted_share(measure));
	else
		table_add_cell(table, "%s", "");
}

void repeats_print_text(const struct repeats *repeats, const struct metadata *metadata, FILE *out)
{
	CLEANUP(table_free) struct table table = {};
	bool has_spread = repeats->runs > 1;

	fprintf(out, "# %zu run%s\n", repeats->runs, plural(repeats->runs));
	table_add_column(&table, "Measure", ALIGN_LEFT);
	table_add_column(&table, has_spread ? "Mean" : "Value", ALIGN_RIGHT);
	if (has_spread) {
		table_add_column(&table, "Std dev", ALIGN_RIGHT);
		table_add_column(&table, "Min", ALIGN_RIGHT);
		table_add_column(&table, "Max", ALIGN_RIGHT);
	}
	table_add_column(&table, "", ALIGN_LEFT);
	vec_each(measure, &repeats->measures) {
		if (measure->values.len)
			add_measure(&table, measure, has_spread);
		else
			add_absent(&table, measure->name, NO_TURN);
	}
	vec_each(counter, &metadata->uncounted)
		add_absent(&table, counter->name, counter->reason);
	table_print(&table, out);
}

static json_t *measure_json(const struct measure *measure)
{
	struct spread spread = measure_spread(measure);
	json_t *values = json_array();

	vec_each(value, &measure->values)
		json_array_append_new(values, number_json(*value));
	return json_pack("{ss? so so so so sf so}", "unit", measure->is_time ? UNIT_OF_TIME : NULL,
			 "mean", number_json(spread.mean), "stddev", number_json(spread.deviation),
			 "min", number_json(spread.least), "max", number_json(spread.most),
			 "counted_share", counted_share(measure), "values", values);
}

void repeats_print_json(const struct repeats *repeats, const struct metadata *metadata, FILE *out)
{
	json_t *measures = json_object(), *unavailable = json_object();

	vec_each(measure, &repeats->measures) {
		if (measure->values.len)
			json_object_set_new(measures, measure->name, measure_json(measure));
		else
			json_object_set_new(unavailable, measure->name, json_string(NO_TURN));
	}
	vec_each(counter, &metadata->uncounted)
		json_object_set_new(unavailable, counter->name, json_string(counter->reason));
	print_json(json_pack("{sI so so}", "runs", repeats->runs, "measures", measures,
			     "unavailable", unavailable),
		   out);
}
