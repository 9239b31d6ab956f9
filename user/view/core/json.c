#include "view/core/json.h"

#include <math.h>

#include "base/clock.h"

#define STYLE (JSON_INDENT(1) | JSON_REAL_PRECISION(6))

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
	json_dumpf(json, out, STYLE);
	fputc('\n', out);
	json_decref(json);
}

static char *take_as_text(json_t *json)
{
	char *text = json_dumps(json, STYLE);

	if (!text)
		die_of_memory();
	json_decref(json);
	return text;
}

struct json_stream json_stream_start(json_t *object, const char *key, FILE *out)
{
	autofree char *opening = must_asprintf("\n \"%s\": [", key);
	char *text = take_as_text(object);
	const char *rest = strstr(text, opening) + strlen(opening);

	fwrite(text, 1, rest - text, out);
	return (struct json_stream){ out, text, rest };
}

void json_stream_add(struct json_stream *stream, json_t *item)
{
	autofree char *text = take_as_text(item);

	if (stream->has_items)
		fputc(',', stream->out);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		fputs("\n  ", stream->out);
		fputs(line, stream->out);
	}
	stream->has_items = true;
}

void json_stream_end(struct json_stream *stream)
{
	fprintf(stream->out, "%s%s\n", stream->has_items ? "\n " : "", stream->rest);
	free(stream->text);
}

json_t *reason_json(struct wait_leaf reason)
{
	return json_pack("{ss ss?}", "state",
			 reason.is_wait ? wait_state_names[reason.state] : "running", "reason",
			 reason.is_wait ? wait_reason_name(reason.reason) : NULL);
}
