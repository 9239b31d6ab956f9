#include "base/clock.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

#define LATEST_SECOND (INT64_MAX / SECOND - 1)

int64_t clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

static size_t word_length(const char *text)
{
	size_t length = 0;

	while (isalpha((unsigned char)text[length]))
		length++;
	return length;
}

/* Steps over the word if it comes next, in any letter case. */
static bool take_word(const char **text, const char *word)
{
	size_t length = strlen(word);

	if (word_length(*text) != length || strncasecmp(*text, word, length) != 0)
		return false;
	*text = skip_spaces(*text + length);
	return true;
}

static int64_t take_unit(const char **text)
{
	static const struct {
		int64_t length;
		const char *names[6];
	} units[] = {
		{ MILLISECOND, { "ms", "msec" } },
		{ SECOND, { "s", "sec", "secs", "second", "seconds" } },
		{ MINUTE, { "m", "min", "mins", "minute", "minutes" } },
		{ HOUR, { "h", "hr", "hrs", "hour", "hours" } },
		{ DAY, { "d", "day", "days" } },
		{ 7 * DAY, { "w", "wk", "week", "weeks" } },
		{ 30 * DAY, { "mo", "month", "months" } },
		{ 365 * DAY, { "y", "yr", "yrs", "year", "years" } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		for (const char *const *name = units[i].names; *name; name++)
			if (take_word(text, *name))
				return units[i].length;
	return 0;
}

/* Digits after a decimal point, as nanoseconds. */
static int64_t take_fraction(const char **text)
{
	int64_t fraction = 0, place = SECOND;

	if (**text != '.')
		return 0;
	for ((*text)++; isdigit((unsigned char)**text); (*text)++) {
		place /= 10;
		fraction += (**text - '0') * place;
	}
	return fraction;
}

/* A decimal number times 10^9, which is exact where a double is not. */
static bool take_decimal(const char **text, int64_t *billionths)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;

	uint64_t whole = strtoull(*text, &end, 10);

	if (whole > LATEST_SECOND)
		return false;
	*text = end;
	*billionths = (int64_t)whole * SECOND + take_fraction(text);
	*text = skip_spaces(*text);
	return true;
}

static bool take_duration(const char **text, int64_t *duration)
{
	__int128 total = 0;
	int64_t count;

	do {
		if (!take_decimal(text, &count))
			return false;

		int64_t unit = take_unit(text);

		total += (__int128)count * unit / SECOND;
		if (!unit || total > INT64_MAX / 2)
			return false;
	} while (isdigit((unsigned char)**text));
	*duration = (int64_t)total;
	return true;
}

bool duration_parse(const char *text, int64_t *duration)
{
	const char *bare = skip_spaces(text), *with_units = bare;
	int64_t parsed;

	if ((take_decimal(&bare, &parsed) && !*bare && parsed <= INT64_MAX / 2) ||
	    (take_duration(&with_units, &parsed) && !*with_units)) {
		*duration = parsed;
		return true;
	}
	return false;
}

static bool take_format(const char **text, const char *format, struct tm *date)
{
	struct tm parsed = *date;
	const char *end = strptime(*text, format, &parsed);

	if (!end || isdigit((unsigned char)*end))
		return false;
	*date = parsed;
	*text = end;
	return true;
}

struct written_time {
	struct tm date;
	int64_t fraction;
	int days_back;
	bool has_date, has_day_word, has_clock, has_zone;
	long zone_offset;
};

static void take_day(const char **text, struct written_time *time)
{
	if (take_format(text, "%Y%m%dT%H%M%S", &time->date)) {
		time->has_date = time->has_clock = true;
	} else if (take_format(text, "%Y-%m-%d", &time->date) ||
		   take_format(text, "%Y/%m/%d", &time->date)) {
		time->has_date = true;
		*text += toupper((unsigned char)**text) == 'T';
	} else if (take_word(text, "yesterday")) {
		time->has_day_word = true;
		time->days_back = 1;
	} else {
		time->has_day_word = take_word(text, "today");
	}
}

static void take_clock(const char **text, struct written_time *time)
{
	if (take_format(text, " %I:%M:%S %p", &time->date) ||
	    take_format(text, " %I:%M %p", &time->date) ||
	    take_format(text, " %H:%M:%S", &time->date) ||
	    take_format(text, " %H:%M", &time->date)) {
		time->has_clock = true;
		time->fraction = take_fraction(text);
	}
	*text = skip_spaces(*text);
}

static void take_zone(const char **text, struct written_time *time)
{
	struct tm zone = {};

	time->has_zone = take_word(text, "utc") || take_word(text, "gmt") || take_word(text, "z");
	time->has_zone |= take_format(text, "%z", &zone);
	time->zone_offset = zone.tm_gmtoff;
	*text = skip_spaces(*text);
}

static bool resolve(const struct written_time *time, int64_t now, int64_t *result)
{
	struct tm date = time->date;

	if (!time->has_date) {
		time_t second = now / SECOND + time->zone_offset;
		struct tm today;

		(time->has_zone ? gmtime_r : localtime_r)(&second, &today);
		date.tm_year = today.tm_year;
		date.tm_mon = today.tm_mon;
		date.tm_mday = today.tm_mday - time->days_back;
	}
	date.tm_isdst = -1;

	time_t second = time->has_zone ? timegm(&date) - time->zone_offset : mktime(&date);

	/* mktime() would turn 31 February into March. */
	if (second < 0 || second > LATEST_SECOND ||
	    (time->has_date && date.tm_mday != time->date.tm_mday))
		return false;
	*result = second * SECOND + time->fraction;
	return true;
}

static bool parse_calendar_time(const char *text, int64_t now, int64_t *result)
{
	struct written_time time = {};
	int64_t resolved;

	take_day(&text, &time);
	take_clock(&text, &time);
	take_zone(&text, &time);
	if (*text || !(time.has_date || time.has_day_word || time.has_clock) ||
	    !resolve(&time, now, &resolved))
		return false;
	/* A time of day alone means the latest one that has passed. */
	time.days_back += !time.has_date && !time.has_day_word && resolved > now;
	return resolve(&time, now, result);
}

bool time_parse(const char *text, int64_t now, int64_t *time)
{
	const char *rest = text = skip_spaces(text);
	int64_t parsed;

	if (take_word(&rest, "now")) {
		parsed = now;
	} else if (*rest == '@') {
		rest++;
		if (!take_decimal(&rest, &parsed))
			return false;
	} else {
		rest += *rest == '-';
		if (!take_duration(&rest, &parsed))
			return parse_calendar_time(text, now, time);
		take_word(&rest, "ago");
		parsed = MAX(now - parsed, 0);
	}
	if (*rest)
		return false;
	*time = parsed;
	return true;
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
