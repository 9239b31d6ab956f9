/* What the commands' JSON has in common. */
#pragma once

#include "base/io.h"
#include "model/metadata.h"

/* RFC 3339, in UTC. */
json_t *time_json(int64_t time);

/* null for NAN, and an integer where it is one. */
json_t *number_json(double value);

/* null for "". */
json_t *text_json(const char *text);

/* A new object with "since" and "until", which are null if the span is empty. */
json_t *span_json(struct time_span span);

json_t *texts_json(const name_vec *texts);

/* Takes the reference. */
void print_json(json_t *json, FILE *out);

/* Prints as print_json() does, but takes the items of one list as they come, and holds none. */
struct json_stream {
	FILE *out;
	char *text;
	const char *rest; /* of the text, from the list's end */
	bool has_items;
};

/* The object has an empty list under that key. These take the references. */
struct json_stream json_stream_start(json_t *object, const char *key, FILE *out);
void json_stream_add(struct json_stream *stream, json_t *item);
void json_stream_end(struct json_stream *stream);
