#include "base/clock.h"

int64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

struct short_text duration_text(double duration)
{
	struct short_text out;

	if (duration > 0 && duration < 1000)
		snprintf(out.text, sizeof(out.text), "%.0f ns", duration);
	else if (duration > 0 && duration < MILLISECOND - 500)
		snprintf(out.text, sizeof(out.text), "%.3g us", duration / 1000);
	else if (duration < SECOND)
		snprintf(out.text, sizeof(out.text), "%.0f ms", duration / MILLISECOND);
	else if (duration < 1000.0 * SECOND)
		snprintf(out.text, sizeof(out.text), "%.2f s", duration / SECOND);
	else if (duration < 10.0 * HOUR)
		snprintf(out.text, sizeof(out.text), "%.1f min", duration / MINUTE);
	else
		snprintf(out.text, sizeof(out.text), "%.1f h", duration / HOUR);
	return out;
}

static struct short_text format_time(int64_t time, const char *format, bool local)
{
	time_t second = time / SECOND;
	struct short_text out = {};
	struct tm date;

	(local ? localtime_r : gmtime_r)(&second, &date);
	strftime(out.text, sizeof(out.text), format, &date);
	return out;
}

struct short_text time_text(int64_t time)
{
	struct short_text out = format_time(time, "%F %T", true);
	int milliseconds = (int)(time % SECOND / MILLISECOND);

	if (milliseconds)
		sprintf(out.text + strlen(out.text), ".%03d", milliseconds);
	return out;
}

struct short_text zone_text(int64_t time)
{
	return format_time(time, "%Z %z", true);
}

struct short_text utc_text(int64_t time, const char *format)
{
	return format_time(time, format, false);
}
