/*
 * A bundle is one file that holds the segments of many minutes, so that it can be handed to someone
 * else. The metadata of its first segment says which time it is about.
 */
#pragma once

#include "model/metadata.h"

struct bundle_times {
	struct time_span selected;
	int64_t baseline_start; /* the baseline ends where the selection starts */
};

static inline json_t *bundle_times_to_json(const struct bundle_times *times)
{
	return json_pack("{sI sI sI}", "baseline", times->baseline_start, "since",
			 times->selected.start, "until", times->selected.end);
}

/* Returns false if a time is missing or the times are out of order. */
static inline bool bundle_times_from_json(json_t *json, struct bundle_times *times)
{
	json_int_t baseline, since, until;

	if (json_unpack(json, "{sI sI sI}", "baseline", &baseline, "since", &since, "until",
			&until))
		return false;
	*times = (struct bundle_times){ { since, until }, baseline };
	return baseline >= 0 && baseline <= since && since < until;
}
