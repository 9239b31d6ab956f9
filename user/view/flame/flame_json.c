/*
 * Writes a flame graph as JSON. The frames are written straight to the output, as one array for
 * each field, because building a JSON object for each frame would be ten times slower.
 */
#include <math.h>

#include "view/core/caveats.h"
#include "view/core/json.h"
#include "view/flame/flame.h"

/* printf() would take most of the time for a large graph. */
static void print_whole_number(uint64_t number, FILE *out)
{
	if (number >= 10)
		print_whole_number(number / 10, out);
	fputc_unlocked((int)('0' + number % 10), out);
}

#define PRINT_COLUMN(name, print, ...)                       \
	do {                                                 \
		fprintf(out, "%s\"" name "\":[", separator); \
		call_tree_each(row, flame->tree) {           \
			if (row->run || row->step)           \
				fputc_unlocked(',', out);    \
			print(__VA_ARGS__, out);             \
		}                                            \
		fputc(']', out);                             \
		separator = ",\n";                           \
	} while (0)

static void print_real(double number, FILE *out)
{
	if (isfinite(number))
		fprintf(out, "%.6g", number);
	else
		fputs("null", out);
}

static double clean_ipc(const struct flame *flame, const struct tree_row *row)
{
	struct counter_figure ipc =
		counter_figure(counter_sums_ipc(&flame->tree->counters), row->number);

	return ipc.is_mixed ? NAN : ipc.value;
}

/* `numbers` maps each function of the tree to its position in "functions", plus one. */
static void print_frames(const struct flame *flame, const u32_vec *numbers, FILE *out)
{
	const struct diff_view *view = flame->diff;
	autovec VEC(struct change) changes = {};
	const char *separator = "{";

	PRINT_COLUMN("function", print_whole_number, numbers->at[row->function] - 1);
	PRINT_COLUMN("depth", print_whole_number, row->depth);
	PRINT_COLUMN("total", print_whole_number, row->total.weight);
	PRINT_COLUMN("self", print_whole_number, row->self.weight);
	PRINT_COLUMN("samples", print_whole_number, row->total.samples);
	if (flame_is_of_wall_time(flame)) {
		PRINT_COLUMN("blocked", print_whole_number, row->waited.blocked);
		PRINT_COLUMN("idle", print_whole_number, row->waited.idle);
	}
	if (flame->by_ipc)
		PRINT_COLUMN("ipc", print_real, clean_ipc(flame, row));
	if (view) {
		vec_reserve(&changes, flame->tree->runs.len);
		vec_each(run, &flame->tree->runs)
			vec_push(&changes, diff_change_of(view->diff, flame->tree, &run->first));
#define CHANGE changes.at[row->run]
		PRINT_COLUMN("base", print_real, CHANGE.values[SIDE_BASE] * view->scale);
		PRINT_COLUMN("new", print_real, CHANGE.values[SIDE_NEW] * view->scale);
		PRINT_COLUMN("beyond_noise", print_whole_number, CHANGE.is_beyond_noise);
	}
	fputc('}', out);
}

static json_t *functions_json(const struct call_tree *tree, u32_vec *numbers)
{
	json_t *functions = json_array();

	call_tree_each(row, tree) {
		uint32_t *number = vec_grow_to(numbers, row->function);

		if (*number)
			continue;
		json_array_append_new(functions,
				      json_pack("{ss ss ss*}", "symbol", row->name, "kind",
						frame_kind_word(row->kind), "dso", row->dso));
		*number = json_array_size(functions);
	}
	return functions;
}

static json_t *head_json(const struct flame *flame)
{
	const struct totals *totals = flame->totals;
	json_t *json =
		flame->diff ? diff_head_json(flame->diff) : span_json(totals->coverage.recorded);

	if (!flame->diff) {
		CLEANUP(name_vec_free) name_vec caveats = caveats_list(totals, flame->weight);

		json_object_update_new(
			json,
			json_pack("{ss so so}", "unit",
				  weight_is_time(flame->weight) ? UNIT_OF_TIME : flame->weight,
				  "recorded_seconds",
				  number_json(share_of(
					  coverage_time_in(&totals->coverage, ALL_TIME), SECOND)),
				  "warnings", texts_json(&caveats)));
	}
	json_object_update_new(json,
			       json_pack("{sI sI sb}", "samples", totals->all.samples, "weight",
					 totals->all.weight, "cut", flame->tree->is_cut));
	if (flame->matched)
		json_object_set_new(
			json, "matched",
			json_pack("{sI sf}", "samples", flame->matched->samples, "share",
				  share_of(flame->matched->weight, totals->all.weight)));
	return json;
}

void flame_print_json(const struct flame *flame, FILE *out)
{
	autojson json_t *json = head_json(flame);
	autovec u32_vec numbers = {};

	json_object_set_new(json, "functions", functions_json(flame->tree, &numbers));
	fputc('{', out);
	json_dumpf(json, out, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(6));
	fputs(",\n\"frames\":", out);
	print_frames(flame, &numbers, out);
	fputs("}\n", out);
}
