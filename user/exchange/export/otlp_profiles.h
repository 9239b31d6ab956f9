/*
 * Writes samples as OpenTelemetry's ProfilesData, which is also the body of an OTLP request. A
 * message is the profiles of any number of minutes, and then their one dictionary.
 */
#pragma once

#include "analysis/core/totals.h"
#include "exchange/export/otlp_dictionary.h"

/* A server reads this in a header, and refuses a schema that it does not know. */
#define OTLP_DEVELOPMENT_VERSION "1"

/* Some or all rows of one minute. */
struct otlp_rows {
	const struct row_filter *minute; /* only its profile, metadata and owners are read */
	const struct selected_row *at;
	size_t count;
	const char *weight; /* the name of what the amounts are in */
	struct time_span span;
};

void otlp_add_profiles(struct otlp_dictionary *dictionary, const struct otlp_rows *rows,
		       struct buf *message);
void otlp_add_dictionary(const struct otlp_dictionary *dictionary, struct buf *message);
