#include "view/core/contents.h"

#include "base/clock.h"
#include "view/core/json.h"

#define MAX_NAMES_OF_A_KIND 1000

void archive_print_json(const struct archive_state *state, const struct metadata *newest, FILE *out)
{
	json_t *json = span_json(state->recorded), *counters = json_array();

	vec_each(counter, &newest->counters)
		json_array_append_new(counters, json_string(counter->name));
	json_object_update_new(json, json_pack("{sb so ss ss ss so so sO?}", "growing",
					       state->is_growing, "late_seconds",
					       number_json(share_of(state->lateness, SECOND)),
					       "host", newest->host, "scope", newest->scope,
					       "event", newest->event, "slice_seconds",
					       number_json(share_of(newest->slice_ns, SECOND)),
					       "counters", counters, "facts", newest->facts));
	json_object_set_new(json, "baseline",
			    span_length(state->baseline) ? span_json(state->baseline)
							 : json_null());
	json_object_set_new(json, "now", time_json(state->now));
	print_json(json, out);
}

void filter_names_print_json(const struct filter_names *names, const struct totals *totals,
			     FILE *out)
{
	json_t *json = json_object(),
	       *events = json_pack("[{ss sn}]", "name", totals->event, "share");

	for (int kind = 0; kind < NAME_KIND_COUNT; kind++) {
		autovec weighed_names ranked =
			shares_rank(&names->of[kind], 0, MAX_NAMES_OF_A_KIND);
		json_t *list = json_array();

		vec_each(name, &ranked)
			json_array_append_new(
				list,
				json_pack("{ss so}", "name", name->name, "share",
					  number_json(name->weight / (double)totals->all.weight)));
		json_object_set_new(json, name_kind_flags[kind], list);
	}
	for (uint32_t i = 0; i < dict_count(&totals->other_events); i++)
		json_array_append_new(
			events,
			json_pack("{ss sn}", "name", dict_key(&totals->other_events, i), "share"));
	json_object_set_new(json, "event", events);
	print_json(json, out);
}
