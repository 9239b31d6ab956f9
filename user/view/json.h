/* What the commands' JSON has in common. */
#pragma once

#include "archive/summary.h"
#include "base/io.h"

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
