/* Helpers for the commands' JSON. Those that return a value return a new reference. */
#pragma once

#include "base/io.h"
#include "model/waits.h"

/* Returns the time as an RFC 3339 string in UTC. */
json_t *time_json(int64_t time);

/* Returns null for NAN, an integer for a whole number, and otherwise a real. */
json_t *number_json(double value);

/* Returns the string, or null if it is empty. */
json_t *text_json(const char *text);

/* Returns an object with "since" and "until", which are null if the span is empty. */
json_t *span_json(struct time_span span);

/* Returns an object with "state" and "reason", which are "running" and null for CPU time. */
json_t *reason_json(struct wait_leaf reason);

/* Returns an array of the strings. */
json_t *texts_json(const name_vec *texts);

/* Prints the value, and releases the caller's reference to it. */
void print_json(json_t *json, FILE *out);

/* Prints like print_json(), but writes the items of one long list as they come, to save memory. */
struct json_stream {
	FILE *out;
	char *text;
	const char *rest; /* The part of the text that follows the list. */
	bool has_items;
};

/*
 * Starts to print the object, which must have an empty list under that key. This and
 * json_stream_add() release the caller's reference.
 */
struct json_stream json_stream_start(json_t *object, const char *key, FILE *out);
void json_stream_add(struct json_stream *stream, json_t *item);
void json_stream_end(struct json_stream *stream);
