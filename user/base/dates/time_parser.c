#include "base/dates/time_parser.h"

#include <ctype.h>

#include "base/dates/duration.h"
#include "base/dates/recurring_time.h"
#include "base/dates/time_zone.h"
#include "base/text.h"
#include "base/typed.h"

#define DIGITS "0123456789"
#define NO_WEEKDAY (-1)
#define EPOCH_DIGITS 10
#define ANY_TIME                                                                                \
	"a time. Write it as 10m (ago), 03:12, 'yesterday 03:12', 'Dec 25 03:12', '2026-12-25 " \
	"03:12:30', 2026-12-25T03:12:30Z or 1798168350"

/* Formats with a year come first, because those without one would match a prefix. */
static const char *const date_formats[] = { "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d",	 "%d/%b/%Y",
					    "%d-%b-%Y", "%d %b %Y", "%b %d, %Y", "%b %d %Y",
					    "%b %d",	"%d %b",    NULL };
static const char *const packed_formats[] = { "%Y%m%dT%H%M%S", "%Y%m%d%H%M%S", NULL };
static const char *const klog_formats[] = { "I%m%d", "W%m%d", "E%m%d", "F%m%d", NULL };
static const char *const day_first_formats[] = { "%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", NULL };
static const char *const month_first_formats[] = { "%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", NULL };

struct parser {
	const char *rest;
	struct written_time *time;
	const char *expected; /* set if the text has a mistake with a message of its own */
	int weekday, days_back;
	bool has_day_word, has_offset;
	char zone_name[8];
};

static void skip(struct parser *parser, const char *bytes)
{
	parser->rest += strspn(parser->rest, bytes);
}

/* A match must not end inside a number or a word, and a year must have all of its digits. */
static bool take_format(struct parser *parser, const char *format, struct tm *fields)
{
	struct tm parsed = *fields;
	const char *end = strptime(parser->rest, format, &parsed);

	if (!end || (isdigit((unsigned char)end[-1]) && isdigit((unsigned char)*end)) ||
	    (isalpha((unsigned char)end[-1]) && isalpha((unsigned char)*end)) ||
	    (strstr(format, "%Y") && parsed.tm_year < 70))
		return false;
	*fields = parsed;
	parser->rest = end;
	return true;
}

static bool take_any(struct parser *parser, const char *const *formats, struct tm *fields)
{
	while (*formats && !take_format(parser, *formats, fields))
		formats++;
	return *formats;
}

static bool take_word(struct parser *parser, const char *word)
{
	return take_format(parser, word, &(struct tm){});
}

static bool take_numbered_date(struct parser *parser)
{
	struct parser other = *parser;
	struct tm *fields = &parser->time->fields, day_first = *fields;
	bool can_be_day_first = take_any(&other, day_first_formats, &day_first);

	if (take_any(parser, month_first_formats, fields)) {
		if (can_be_day_first && day_first.tm_mon != fields->tm_mon)
			parser->expected =
				"one date: the day or the month may come first. Write it "
				"as YYYY-MM-DD";
		return true;
	}
	*fields = day_first;
	parser->rest = other.rest;
	return can_be_day_first;
}

static void take_fraction(struct parser *parser)
{
	if (*parser->rest && strchr(".,", *parser->rest) &&
	    isdigit((unsigned char)parser->rest[1])) {
		parser->rest++;
		parser->time->fraction = duration_take_fraction(&parser->rest);
	}
}

static void take_day(struct parser *parser)
{
	struct tm *fields = &parser->time->fields, named = {};
	size_t digits = strspn(parser->rest, DIGITS);

	if (take_word(parser, "YESTERDAY"))
		parser->days_back = 1;
	parser->has_day_word = parser->days_back || take_word(parser, "TODAY");
	if (parser->has_day_word)
		return;
	if (take_format(parser, "%a", &named))
		parser->weekday = named.tm_wday;
	skip(parser, ", ");
	if ((digits == strlen("YYYYMMDD") || digits == strlen("YYYYMMDDHHMMSS")) &&
	    take_any(parser, packed_formats, fields)) {
		parser->time->has_clock = true;
		take_fraction(parser);
	} else if (take_any(parser, date_formats, fields) || take_numbered_date(parser) ||
		   (strspn(parser->rest + !!*parser->rest, DIGITS) == strlen("MMDD") &&
		    take_any(parser, klog_formats, fields)) ||
		   (digits == strlen("YYYYMMDD") && take_format(parser, "%Y%m%d", fields))) {
		parser->rest += *parser->rest && strchr("T:_", *parser->rest) &&
				isdigit((unsigned char)parser->rest[1]);
	}
}

static void take_clock(struct parser *parser)
{
	struct written_time *time = parser->time;
	struct tm *fields = &time->fields;

	skip(parser, ", @");
	take_word(parser, "AT");
	if (take_format(parser, "%H:%M:%S", fields)) {
		take_fraction(parser);
	} else if (take_format(parser, "%H:%M", fields)) {
		if (!fields->tm_mday && *parser->rest == '-' && strchr(parser->rest, ':'))
			parser->expected =
				"one time. Give a range as --since and --until, or put a "
				"space before an offset";
	} else {
		time->has_clock = take_format(parser, "%I %p", fields);
		return;
	}
	time->has_clock = true;

	bool is_afternoon = take_word(parser, " PM");

	if (!is_afternoon && !take_word(parser, " AM"))
		return;
	if (!fields->tm_hour || fields->tm_hour > 12)
		parser->expected = ANY_TIME;
	fields->tm_hour = fields->tm_hour % 12 + 12 * is_afternoon;
}

static void take_offset(struct parser *parser)
{
	const char *sign = parser->rest;
	struct tm zone = {};

	if (parser->has_offset || !*sign || !strchr("+-", *sign))
		return;
	/* %z needs two digits for the hour, but "UTC+1" and "GMT+5:30" have one. */
	if (strspn(sign + 1, DIGITS) == 1) {
		parser->rest += 2;
		take_format(parser, ":%M", &zone);
		zone.tm_gmtoff = (*sign == '-' ? -60L : 60L) * ((sign[1] - '0') * 60 + zone.tm_min);
	} else if (!take_format(parser, "%z", &zone)) {
		return;
	}
	if (labs(zone.tm_gmtoff) > 14 * HOUR / SECOND || zone.tm_gmtoff % (15 * MINUTE / SECOND))
		parser->expected = "a time with an offset that some zone has";
	parser->has_offset = true;
	parser->time->zone_offset = zone.tm_gmtoff;
}

/* The zone's name, its offset and the year follow the time of day in any order. */
static void take_zone_and_year(struct parser *parser)
{
	struct tm *fields = &parser->time->fields;

	for (const char *before = NULL; parser->rest != before;) {
		int length = 0;

		before = parser->rest;
		skip(parser, " ");
		/* Text in brackets after an offset only names the zone, so it is skipped. */
		if (parser->has_offset && *parser->rest == '(' && ends_with(parser->rest, ")"))
			parser->rest += strlen(parser->rest);
		skip(parser, "()");
		/* Go prints the offset a second time if the zone has no name. */
		if (parser->has_offset)
			take_format(parser, "%z", &(struct tm){});
		take_offset(parser);
		if (fields->tm_mday && !fields->tm_year)
			take_format(parser, "%Y", fields);
		if (!*parser->zone_name)
			sscanf(parser->rest, "%6[A-Z]%n", parser->zone_name, &length);
		parser->rest += length;
	}
}

static bool settle_zone(struct parser *parser)
{
	struct written_time *time = parser->time;
	struct tm fields = time->fields;

	time->has_zone = parser->has_offset || *parser->zone_name;
	return parser->has_offset || !time->has_zone ||
	       time_zone_offset(parser->zone_name,
				fields.tm_year ? timegm(&fields) : time->now / SECOND,
				&time->zone_offset);
}

static void set_day(struct written_time *time, int64_t moment, int days_back)
{
	struct tm day = written_time_fields_at(time, moment);

	day.tm_mday -= days_back;
	timegm(&day);
	time->fields.tm_year = day.tm_year;
	time->fields.tm_mon = day.tm_mon;
	time->fields.tm_mday = day.tm_mday;
}

static const char *settle_dated(struct written_time *time, int weekday)
{
	struct tm day = { .tm_year = time->fields.tm_year,
			  .tm_mon = time->fields.tm_mon,
			  .tm_mday = time->fields.tm_mday };
	int64_t moments[2];

	/* timegm() turns 31 February into a day in March, which exposes it as invalid. */
	timegm(&day);
	if (day.tm_mday != time->fields.tm_mday ||
	    !written_time_moments(time, time->fields, moments))
		return "a day of the calendar from 1970 to 2261";
	if (weekday != NO_WEEKDAY && weekday != day.tm_wday)
		return "one day: that date is on another day of the week";
	if (time->has_clock && moments[0] != moments[1])
		return "one moment: the clocks went back, so it came twice. Add its zone or offset";
	if (time->has_clock &&
	    written_time_fields_at(time, moments[0]).tm_hour != time->fields.tm_hour &&
	    time->fields.tm_sec < 60)
		return "a local time: the clocks went forward past it. Add its zone or offset";
	time->moment = moments[0];
	return NULL;
}

static const char *settle_day(const struct parser *parser)
{
	struct written_time *time = parser->time;
	bool has_weekday = parser->weekday != NO_WEEKDAY;

	if (parser->has_day_word) {
		set_day(time, time->now, parser->days_back);
	} else if (has_weekday && !time->fields.tm_mday) {
		int today = written_time_fields_at(time, time->now).tm_wday;

		set_day(time, time->now, (today + 7 - parser->weekday) % 7);
	} else if (!time->fields.tm_year) {
		time->recurrence = time->fields.tm_mday ? HAPPENS_YEARLY : HAPPENS_DAILY;
		time->moment = written_time_latest(time, time->now);
		if (time->moment < 0)
			return "a day of the calendar";
		if (!has_weekday)
			return NULL;
		time->recurrence = HAPPENS_ONCE;
		time->fields.tm_year = written_time_fields_at(time, time->moment).tm_year;
	}
	return settle_dated(time, parser->weekday);
}

static bool has_day(const struct parser *parser)
{
	return parser->time->fields.tm_mday || parser->has_day_word ||
	       parser->weekday != NO_WEEKDAY;
}

static const char *parse_calendar_time(const char *text, struct written_time *time)
{
	struct parser parser = { text, time, .weekday = NO_WEEKDAY };

	take_day(&parser);
	if (!time->has_clock)
		take_clock(&parser);
	skip(&parser, " ");
	if (!has_day(&parser))
		take_day(&parser);
	take_zone_and_year(&parser);
	if (*parser.rest || !(has_day(&parser) || time->has_clock))
		return ANY_TIME;
	if (!parser.expected && !settle_zone(&parser))
		return "a time in a known zone: that name has several meanings, or none. Write its "
		       "offset, such as +05:30";
	return parser.expected ?: settle_day(&parser);
}

/* Parses a Unix time. Its number of digits tells whether it is in s, ms, us or ns. */
static bool parse_epoch(const char *text, struct written_time *time)
{
	bool is_marked = *text == '@';
	const char *number = text + is_marked;
	int digits = (int)strspn(number, DIGITS), extra = digits - EPOCH_DIGITS;
	bool has_usual_length = extra >= 0 && extra <= 9 && extra % 3 == 0;

	if (!digits || (!has_usual_length && !is_marked))
		return false;

	int whole = has_usual_length ? EPOCH_DIGITS : digits;
	const char *rest = number + whole;
	autofree char *seconds = must_asprintf("%.*s", whole, number);
	uint64_t second;

	/* A bare 2026122503 is more likely a date and an hour than a moment in 2034. */
	if (!text_to_uint(seconds, is_marked ? LATEST_SECOND : (time->now + 366 * DAY) / SECOND,
			  &second))
		return false;
	rest += *rest == '.';
	time->moment = (int64_t)second * SECOND + duration_take_fraction(&rest);
	return !*rest;
}

/* Parses "10m", "-10m", "10 minutes ago", and Grafana's "now", "now-1h" and "now-1d/d". */
static bool parse_relative(const char *text, struct written_time *time)
{
	struct parser parser = { text };
	bool is_from_now = take_word(&parser, "NOW");
	int64_t length = 0;

	skip(&parser, " ");

	bool is_ahead = is_from_now && *parser.rest == '+';
	bool has_sign = is_ahead || *parser.rest == '-';

	parser.rest += has_sign;
	skip(&parser, " ");
	if ((has_sign || !is_from_now) && !duration_take(&parser.rest, &length))
		return false;
	time->moment = MAX(is_ahead ? time->now + length : time->now - length, 0);
	if (is_from_now && streq(parser.rest, "/D")) {
		time->is_whole_day = true;
		set_day(time, time->moment, 0);
		return !settle_dated(time, NO_WEEKDAY);
	}
	return !*parser.rest || (!is_from_now && streq(parser.rest, "AGO"));
}

/* Returns the text in capitals, without quotes, brackets or Go's monotonic clock reading. */
static char *bare_text(const char *typed)
{
	autofree char *text = typed_tidy(typed);
	char *monotonic_part = strstr(text, " m=+") ?: strstr(text, " m=-");
	bool has_brackets = *text == '[' && ends_with(text, "]");

	if (has_brackets)
		text[strlen(text) - 1] = '\0';
	if (monotonic_part)
		*monotonic_part = '\0';

	/* To Grafana, "now-6M" is months. */
	bool has_months = starts_with(text, "now") && ends_with(text, "M");
	autofree char *inner = must_asprintf("%s%s", text + has_brackets, has_months ? "o" : "");

	for (char *letter = inner; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	return typed_tidy(inner);
}

const char *written_time_parse(const char *typed, int64_t now, struct written_time *time)
{
	autofree char *text = bare_text(typed);
	const struct written_time blank = { true, .now = now };

	*time = blank;
	if (parse_epoch(text, time) || parse_relative(text, time))
		return NULL;
	*time = blank;
	return parse_calendar_time(text, time);
}
