#include "base/clock.h"
#include "view/core/json.h"
#include "view/time/timeline.h"

static json_t *series_json(const struct timeline *timeline, const struct timeline_series *series)
{
	json_t *values = json_array();

	for (size_t bucket = 0; bucket < timeline->bucket_count; bucket++)
		json_array_append_new(values, number_json(series->values[bucket]));
	return json_pack("{ss so so}", "name", series->name, "mean", number_json(series->mean),
			 "values", values);
}

/* Joins the neighbouring buckets that have the same resolution. */
static json_t *stretches_json(const struct timeline *timeline)
{
	json_t *stretches = json_array();

	for (size_t first = 0, end = 0; first < timeline->bucket_count; first = end) {
		struct resolution own = timeline->resolutions[first];

		while (end < timeline->bucket_count &&
		       timeline->resolutions[end].slice == own.slice &&
		       timeline->resolutions[end].grain == own.grain)
			end++;
		if (!own.slice)
			continue;

		json_t *json = span_json(
			(struct time_span){ timeline->start + (int64_t)first * timeline->interval,
					    timeline->start + (int64_t)end * timeline->interval });

		json_object_set_new(json, "slice_seconds", number_json((double)own.slice / SECOND));
		json_object_set_new(json, "thinned_seconds",
				    number_json((double)own.grain / SECOND));
		json_array_append_new(stretches, json);
	}
	return stretches;
}

void timeline_print_json(const struct timeline *timeline, const name_vec *caveats, FILE *out)
{
	json_t *json = span_json(timeline_span(timeline));
	json_t *times = json_array(), *recorded = json_array(), *all_series = json_array();

	for (size_t bucket = 0; bucket < timeline->bucket_count; bucket++) {
		json_array_append_new(
			times, time_json(timeline->start + (int64_t)bucket * timeline->interval));
		json_array_append_new(recorded,
				      number_json((double)timeline->recorded_ns[bucket] / SECOND));
	}
	vec_each(series, &timeline->series)
		json_array_append_new(all_series, series_json(timeline, series));
	json_object_update_new(
		json,
		json_pack("{so ss so so so so? so? so}", "interval_seconds",
			  number_json((double)timeline->interval / SECOND), "unit", timeline->unit,
			  "warnings", texts_json(caveats), "times", times, "recorded_seconds",
			  recorded, "total",
			  timeline->total.values ? series_json(timeline, &timeline->total) : NULL,
			  "steal",
			  timeline->steal.values ? series_json(timeline, &timeline->steal) : NULL,
			  "series", all_series));
	json_object_set_new(json, "thinned_seconds", number_json((double)timeline->grain / SECOND));
	if (timeline->resolutions) {
		json_object_set_new(json, "stretches", stretches_json(timeline));
		json_object_set_new(json, "left_out",
				    span_length(timeline->left_out) ? span_json(timeline->left_out)
								    : json_null());
	}
	print_json(json, out);
}
