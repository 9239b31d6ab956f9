#include "base/dates/duration.h"

#include <ctype.h>
#include <strings.h>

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

int64_t duration_take_fraction(const char **text)
{
	int64_t fraction = 0, place = SECOND;

	for (; isdigit((unsigned char)**text); (*text)++) {
		place /= 10;
		fraction += (**text - '0') * place;
	}
	return fraction;
}

/* Parses a decimal number into billionths, which are exact where a double would not be. */
static bool take_decimal(const char **text, int64_t *billionths)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;

	uint64_t whole = strtoull(*text, &end, 10);

	if (whole > LATEST_SECOND)
		return false;
	*text = end + (*end == '.');
	*billionths = (int64_t)whole * SECOND + duration_take_fraction(text);
	*text = skip_spaces(*text);
	return true;
}

bool duration_take(const char **text, int64_t *duration)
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
	    (duration_take(&with_units, &parsed) && !*with_units)) {
		*duration = parsed;
		return true;
	}
	return false;
}
