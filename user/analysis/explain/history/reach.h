/*
 * Says whether time that the user did not ask for is quick to read. It is if blocks answer for it,
 * or if its minutes are very small. ClickHouse never is.
 */
#pragma once

#include "source/core/source.h"

/* A query, and what it has spent on minutes that no block holds. Start `bytes` at 0. */
struct reach {
	const struct selection *selection;
	struct aggregation aggregation;
	uint64_t bytes;
};

/* Judges a span of about a day or less. It opens no minute's file. */
bool reach_covers(struct reach *reach, struct time_span span);

/* Returns the end of the span that is quick to read, back to the first day that is not. */
struct time_span reach_back(struct reach *reach, struct time_span span);
