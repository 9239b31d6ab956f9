#include "store/archive/block_names.h"

#include "base/text.h"
#include "store/archive/timed_names.h"
#include "store/format/format.h"

#define THINNED ".thinned"

struct short_text block_name(struct time_span span, bool is_thinned)
{
	struct short_text name;

	snprintf(name.text, sizeof(name.text), "%.16s-%ldm%s" BLOCK_SUFFIX,
		 utc_text(span.start, MINUTE_FORMAT).text, span_length(span) / MINUTE,
		 is_thinned ? THINNED : "");
	return name;
}

bool block_name_parse(const char *name, struct time_span *span, bool *is_thinned)
{
	int64_t start;
	const char *rest = ends_with(name, BLOCK_SUFFIX)
				   ? name_after_time(name, MINUTE_FORMAT "-", &start)
				   : NULL;
	uint64_t minutes = rest ? strtoull(rest, NULL, 10) : 0;

	if (!rest || minutes > DAY / MINUTE)
		return false;
	*span = (struct time_span){ start, start + (int64_t)minutes * MINUTE };
	*is_thinned = ends_with(name, THINNED BLOCK_SUFFIX);
	if (*is_thinned &&
	    ((minutes != HOUR / MINUTE && minutes != DAY / MINUTE) || start % span_length(*span)))
		return false;
	return streq(name, block_name(*span, *is_thinned).text);
}
