#include "view/core/counter_columns.h"

#include <math.h>

#include "view/core/json.h"

#define MIXED_MARK "~"

static bool lacks_ipc(const struct counter_view *view)
{
	return !counter_sums_ipc(view->sums);
}

/* All ratios of counters rest on the same samples, so one of them tells how many were clean. */
static const struct counter_column *first_ratio_of_counters(const struct counter_view *view)
{
	vec_each(column, &view->sums->columns)
		if (column->ratio && !column->is_of_sampled_events && column->has_mixed)
			return column;
	return NULL;
}

void counter_columns_add(const struct counter_view *view, struct table *table)
{
	if (lacks_ipc(view) && view->always_has_ipc)
		table_add_column(table, ratios[RATIO_IPC].title, ALIGN_RIGHT);
	if (lacks_ipc(view) && (view->always_has_ipc || view->sums->columns.len))
		table_add_note(table, "IPC is n/a: %s.",
			       counter_sums_why_no_ipc(view->sums, view->minutes));
	vec_each(column, &view->sums->columns)
		if (!column->is_secondary)
			table_add_column(table, column->ratio ? column->ratio->title : column->name,
					 ALIGN_RIGHT);
	if (first_ratio_of_counters(view))
		table_add_column(table, "Clean", ALIGN_RIGHT);
}

static void add_cell(const struct counter_column *column, uint32_t number, struct table *table)
{
	struct counter_figure figure = counter_figure(column, number);

	if (isnan(figure.value)) {
		table_add_cell(table, NOT_AVAILABLE);
		table_add_note(table, "A counter is n/a in a row with too few samples for it.");
		return;
	}
	table_add_cell(table, "%s%.*f", figure.is_mixed ? MIXED_MARK : "", column->ratio ? 2 : 0,
		       figure.value);
	if (figure.is_mixed)
		table_add_note(table,
			       MIXED_MARK " is mixed with other threads' counts, which the "
					  "recorder that wrote these minutes did not keep apart.");
}

void counter_cells_add(const struct counter_view *view, uint32_t number, struct table *table)
{
	const struct counter_column *ratio = first_ratio_of_counters(view);

	if (lacks_ipc(view) && view->always_has_ipc)
		table_add_cell(table, NOT_AVAILABLE);
	vec_each(column, &view->sums->columns)
		if (!column->is_secondary)
			add_cell(column, number, table);
	if (!ratio)
		return;

	struct counter_figure figure = counter_figure(ratio, number);

	if (isnan(figure.value))
		table_add_cell(table, NOT_AVAILABLE);
	else
		table_add_cell(table, "%.0f%%", 100 * figure.clean);
	table_add_note(
		table,
		"Ratios are of the clean samples: one thread had run since the sample before.");
}

json_t *counters_json(const struct counter_view *view, uint32_t number)
{
	json_t *counters = json_object();

	vec_each(column, &view->sums->columns) {
		struct counter_figure figure = counter_figure(column, number);

		json_object_set_new(counters, column->name,
				    json_pack("{so sf sb}", "value", number_json(figure.value),
					      "clean_share", figure.clean, "mixed",
					      figure.is_mixed));
	}
	return counters;
}

json_t *uncounted_json(const struct counter_view *view)
{
	json_t *reasons = json_object();

	vec_each(counter, &view->minutes->uncounted)
		json_object_set_new(reasons, counter->name, json_string(counter->reason));
	if (lacks_ipc(view))
		json_object_set_new(
			reasons, ratios[RATIO_IPC].name,
			json_string(counter_sums_why_no_ipc(view->sums, view->minutes)));
	return reasons;
}
