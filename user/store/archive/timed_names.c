#include "store/archive/timed_names.h"

#include "base/clock.h"
#include "base/text.h"

const char *name_after_time(const char *name, const char *format, int64_t *time)
{
	struct tm date = {};
	const char *rest = strptime(name, format, &date);
	time_t second = rest ? timegm(&date) : -1;

	if (second < 0 || second >= (INT64_MAX - DAY) / SECOND)
		return NULL;
	*time = second * SECOND;
	return starts_with(name, utc_text(*time, format).text) ? rest : NULL;
}
