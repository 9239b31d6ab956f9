#include "view/diff/diff.h"

#include "view/core/caveats.h"
#include "view/core/figures.h"
#include "view/core/json.h"
#include "view/core/table.h"

static const char *const side_names[SIDE_COUNT] = { "base", "new" };

void diff_view_set_unit(struct diff_view *view, enum normalization by)
{
	struct rate_unit rate = rate_unit_of(view->weight);
	bool is_per_one = by == NORMALIZE_BY_REPLICA || by == NORMALIZE_BY_HOST;

	view->normalized_by = normalization_names[by];
	view->scale = by == NORMALIZE_BY_SHARE ? 100 : rate.per_nanoseconds;
	snprintf(view->unit, sizeof(view->unit), "%s%s%s",
		 by == NORMALIZE_BY_SHARE ? "percent" : rate.name, is_per_one ? " per " : "",
		 is_per_one ? view->normalized_by : "");
}

char *diff_side_text(const struct diff_view *view, enum side side)
{
	const struct totals *totals = view->diff->sides[side].totals;
	autofree char *span = span_text(totals->coverage.recorded);

	return must_asprintf(
		"%s: %s, %lu samples, %s %s", side_names[side], span, totals->all.samples,
		figure_text(view->diff->all.values[side] * view->scale).text, view->unit);
}

struct short_text diff_change_text(const struct diff_view *view, const struct change *change)
{
	struct short_text out;

	snprintf(out.text, sizeof(out.text), "%s%.20s", change_size(change) > 0 ? "+" : "",
		 figure_text(change_size(change) * view->scale).text);
	return out;
}

name_vec diff_caveats(const struct diff_view *view)
{
	name_vec all = {};

	for (int side = 0; side < SIDE_COUNT; side++) {
		CLEANUP(name_vec_free)
		name_vec caveats = caveats_list(view->diff->sides[side].totals, view->weight);

		vec_each(caveat, &caveats)
			vec_push(&all, must_asprintf("%s: %s", side_names[side], *caveat));
	}
	return all;
}

static const struct change *ranked_change(const struct diff_view *view, const struct diff_row *row)
{
	return view->by_total || view->is_tree ? &row->total : &row->self;
}

static bool is_shown(const struct diff_view *view, const struct diff_row *row)
{
	const struct change *change = ranked_change(view, row);

	return view->is_tree || change->is_beyond_noise ||
	       (view->shows_noise && change->samples[SIDE_BASE] + change->samples[SIDE_NEW]);
}

static void add_cells(const struct diff_view *view, const struct diff_row *row, struct table *table)
{
	const struct change *change = ranked_change(view, row);
	double base = change->values[SIDE_BASE], new = change->values[SIDE_NEW];

	table_add_cell(table, "%s%s", change->is_beyond_noise ? "" : "?",
		       diff_change_text(view, change).text);
	table_add_cell(table, "%s", figure_text(base * view->scale).text);
	table_add_cell(table, "%s", figure_text(new * view->scale).text);
	if (base > 0 && new > 0)
		table_add_cell(table, "%+.0f%%", 100 * (new - base) / base);
	else
		table_add_cell(table, "%s", new > 0 ? "new" : "gone");
	table_add_cell(table, "%lu/%lu", change->samples[SIDE_BASE], change->samples[SIDE_NEW]);
	if (view->diff->host_count && row->has_host_count)
		table_add_cell(table, "%u/%zu", row->hosts_changed, view->diff->host_count);
	else if (view->diff->host_count)
		table_add_cell(table, "-");
	if (!view->by && !view->is_tree)
		table_add_cell(table, "%s%s", row->dso, row->has_other_dsos ? " and others" : "");
	table_add_function(table, row->depth, row->kind, row->symbol);
	if (!change->is_beyond_noise)
		table_add_note(table, "? is within sampling noise.");
}

void diff_print_text(const struct diff_view *view, FILE *out)
{
	static const char *const titles[] = { "Change", "Base", "New", "By", "Samples" };
	static const char *const last_titles[] = { "Symbol", "Service", "Process" };
	const struct diff_row *suspect = &view->diff->suspect;
	CLEANUP(table_free) struct table table = {};
	size_t count = 0;

	for (int side = 0; side < SIDE_COUNT; side++) {
		autofree char *text = diff_side_text(view, side);

		fprintf(out, "# %s\n", text);
	}
	if (suspect->symbol)
		fprintf(out, "# Most of the growth is in or below %s: %s %s\n", suspect->symbol,
			diff_change_text(view, &suspect->total).text, view->unit);
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		table_add_column(&table, titles[i], ALIGN_RIGHT);
	if (view->diff->host_count)
		table_add_column(&table, "Hosts", ALIGN_RIGHT);
	if (!view->by && !view->is_tree)
		table_add_column(&table, "Shared object", ALIGN_LEFT);
	table_add_column(&table, last_titles[view->by], ALIGN_LEFT);
	vec_each(row, &view->diff->rows)
		if (is_shown(view, row) && count++ < view->limit)
			add_cells(view, row, &table);
	if (count > view->limit)
		table_add_note(&table, "%zu more rows; --limit 0 shows all.", count - view->limit);
	if (view->diff->calls.is_cut)
		table_add_note(&table, "These are the heaviest rows; --limit 0 shows all.");
	if (count)
		table_print(&table, out);
	else
		fprintf(out, "# No %s changed by more than sampling noise.\n",
			diff_grouping_names[view->by]);
}

static json_t *change_json(const struct diff_view *view, const struct change *change)
{
	return json_pack("{so so so sI sI sb}", "base",
			 number_json(change->values[SIDE_BASE] * view->scale), "new",
			 number_json(change->values[SIDE_NEW] * view->scale), "change",
			 number_json(change_size(change) * view->scale), "base_samples",
			 change->samples[SIDE_BASE], "new_samples", change->samples[SIDE_NEW],
			 "beyond_noise", change->is_beyond_noise);
}

json_t *diff_head_json(const struct diff_view *view)
{
	CLEANUP(name_vec_free) name_vec caveats = diff_caveats(view);
	const struct diff *diff = view->diff;

	return json_pack("{so so ss ss so so}", "base",
			 span_json(diff->sides[SIDE_BASE].totals->coverage.recorded), "new",
			 span_json(diff->sides[SIDE_NEW].totals->coverage.recorded), "normalize",
			 view->normalized_by, "unit", view->unit, "all",
			 change_json(view, &diff->all), "warnings", texts_json(&caveats));
}

static json_t *row_json(const struct diff_view *view, const struct diff_row *row)
{
	json_t *json = json_pack("{ss ss ss* so}", "symbol", row->symbol, "kind",
				 frame_kind_word(row->kind), "dso", row->dso, "total",
				 change_json(view, &row->total));

	json_object_update_new(json, view->is_tree ? json_pack("{si}", "depth", row->depth)
						   : json_pack("{so sb}", "self",
							       change_json(view, &row->self),
							       "other_dsos", row->has_other_dsos));
	if (row->has_host_count)
		json_object_set_new(json, "hosts_changed", json_integer(row->hosts_changed));
	return json;
}

void diff_print_json(const struct diff_view *view, FILE *out)
{
	json_t *json = diff_head_json(view), *rows = json_array();

	vec_each(row, &view->diff->rows)
		if (is_shown(view, row) && json_array_size(rows) < view->limit)
			json_array_append_new(
				rows, view->by ? json_pack("{ss so}", "name", row->symbol, "total",
							   change_json(view, &row->total))
					       : row_json(view, row));
	json_object_set_new(json, "suspect",
			    view->diff->suspect.symbol ? row_json(view, &view->diff->suspect)
						       : json_null());
	if (view->diff->host_count)
		json_object_set_new(json, "hosts_compared",
				    json_integer((json_int_t)view->diff->host_count));
	json_object_set_new(json, "rows", rows);
	print_json(json, out);
}
