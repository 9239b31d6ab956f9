#include <math.h>

#include "view/core/caveats.h"
#include "view/core/counter_columns.h"
#include "view/core/json.h"
#include "view/core/period_columns.h"
#include "view/usage/stat.h"
#include "view/usage/usage_fields.h"

static void add_subject(json_t *json, enum grouping by, const struct usage_row *row)
{
	char *rest;
	json_int_t number = strtoll(row->subject, &rest, 10);

	if (by == BY_CPU)
		json_object_set_new(json, "cpu", json_integer(number));
	if (by == BY_PROCESS || by == BY_THREAD)
		json_object_update_new(json,
				       json_pack("{sI so so so}", "pid", number, "comm",
						 text_json(row->labels[LABEL_NAME]), "program",
						 text_json(row->labels[LABEL_PROGRAM]), "build_id",
						 text_json(row->labels[LABEL_BUILD_ID])));
	if (by == BY_THREAD)
		json_object_set_new(json, "tid",
				    json_integer(strtoll(rest + (*rest == '/'), NULL, 10)));
	if (by <= BY_CPU)
		return;
	json_object_set_new(json, "cgroup", text_json(row->labels[LABEL_CGROUP]));
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		json_object_set_new(json, identity_field_name(field),
				    text_json(row->labels[field]));
}

void usage_print_json(const struct usage_table *usage, size_t limit, FILE *out)
{
	const struct counter_view counters = { &usage->counters, &usage->periods.coverage.minutes };
	CLEANUP(name_vec_free) name_vec caveats = caveats_of_usage(usage);
	autovec usage_field_vec fields = usage_fields(usage);
	json_t *json = span_json(usage->periods.coverage.recorded);
	json_t *rows = json_array(), *unavailable = uncounted_json(&counters);

	vec_each(row, &usage->rows) {
		if (!usage_row_is_within(usage, row, limit))
			continue;

		json_t *item = period_json(row->period);

		add_subject(item, usage->by, row);
		vec_each(field, &fields) {
			json_object_set_new(item, field->name,
					    number_json(row->figures[field->figure]));
			if (isnan(row->figures[field->figure]) && field->why_absent)
				json_object_set_new(unavailable, field->name,
						    json_string(field->why_absent));
		}
		json_object_set_new(item, "counters", counters_json(&counters, row->number));
		json_array_append_new(rows, item);
	}
	json_object_update_new(json, json_pack("{ss so so so}", "by", grouping_names[usage->by],
					       "warnings", texts_json(&caveats), "unavailable",
					       unavailable, "rows", rows));
	print_json(json, out);
}
