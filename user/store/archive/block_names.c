#include "store/archive/block_names.h"

#include "base/text.h"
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
	struct tm date = {};
	const char *rest =
		ends_with(name, BLOCK_SUFFIX) ? strptime(name, MINUTE_FORMAT "-", &date) : NULL;
	time_t second = rest ? timegm(&date) : -1;
	uint64_t minutes = rest ? strtoull(rest, NULL, 10) : 0;

	if (second < 0 || second >= (INT64_MAX - DAY) / SECOND || minutes > DAY / MINUTE)
		return false;
	*span = (struct time_span){ second * SECOND, second * SECOND + (int64_t)minutes * MINUTE };
	return streq(name, block_name(*span).text);
}
