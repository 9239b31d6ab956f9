#include "store/archive/block_names.h"

#include "base/text.h"
#include "store/archive/timed_names.h"
#include "store/format/format.h"

struct short_text block_name(struct time_span span)
{
	struct short_text name;

	snprintf(name.text, sizeof(name.text), "%.16s-%ldm" BLOCK_SUFFIX,
		 utc_text(span.start, MINUTE_FORMAT).text, span_length(span) / MINUTE);
	return name;
}

bool block_name_parse(const char *name, struct time_span *span)
{
	int64_t start;
	const char *rest = ends_with(name, BLOCK_SUFFIX)
				   ? name_after_time(name, MINUTE_FORMAT "-", &start)
				   : NULL;
	uint64_t minutes = rest ? strtoull(rest, NULL, 10) : 0;

	if (!rest || minutes > DAY / MINUTE)
		return false;
	*span = (struct time_span){ start, start + (int64_t)minutes * MINUTE };
	return streq(name, block_name(*span).text);
}
