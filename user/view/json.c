#include "view/json.h"

#include <math.h>

#include "base/clock.h"

json_t *time_json(int64_t time)
{
	return json_sprintf("%s.%03dZ", utc_text(time, "%FT%T").text,
			    (int)(time % SECOND / MILLISECOND));
}

json_t *number_json(double value)
{
	if (!isfinite(value))
		return json_null();
	return value == rint(value) && fabs(value) < 0x1p63 ? json_integer((json_int_t)value)
							    : json_real(value);
}

json_t *text_json(const char *text)
{
	return *text ? json_string(text) : json_null();
}

json_t *span_json(struct time_span span)
{
	bool has_time = span.start < span.end;

	return json_pack("{so? so?}", "since", has_time ? time_json(span.start) : NULL, "until",
			 has_time ? time_json(span.end) : NULL);
}

json_t *texts_json(const name_vec *texts)
{
	json_t *list = json_array();

	vec_each(text, texts)
		json_array_append_new(list, json_string(*text));
	return list;
}

void print_json(json_t *json, FILE *out)
{
	json_dumpf(json, out, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
	fputc('\n', out);
	json_decref(json);
}
