#pragma once

#include "base/clock.h"
#include "model/metadata.h"

/* Returns the time from when the recorder first ran in the minute until it last did. */
static inline struct time_span recorded_span(const struct metadata *metadata)
{
	if (!metadata->spans.len)
		return (struct time_span){ metadata->minute, metadata->minute + MINUTE };
	return (struct time_span){ metadata->spans.at->start, vec_last(&metadata->spans).end };
}
