/* The parsers for the kinds of value that flags take. flags.h lists them. */
#include <ctype.h>
#include <math.h>

#include "base/buf.h"
#include "base/dates/duration.h"
#include "base/dates/time_parser.h"
#include "base/text.h"
#include "base/typed.h"
#include "cli/flags/flags.h"

#define MAX_RANGE 65536
#define MAX_SIZE 0x1p50

char *choices_text(const char *const *names, size_t count)
{
	struct buf text = {};

	buf_add_text(&text, "");
	for (size_t i = 0; i < count; i++)
		buf_printf(&text, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", names[i]);
	return text.at;
}

const char *flag_choice(const char *value, void *target)
{
	struct choice *choice = target;
	autofree char *text = typed_tidy(value);

	choice->was_given = true;
	for (choice->chosen = 0; choice->chosen < choice->count; choice->chosen++)
		if (!strcasecmp(text, choice->names[choice->chosen]))
			return NULL;

	autofree char *names = choices_text(choice->names, choice->count);

	snprintf(choice->expected, sizeof(choice->expected), "%s", names);
	return choice->expected;
}

const char *flag_time(const char *value, void *target)
{
	return written_time_parse(value, clock_read(CLOCK_REALTIME), target);
}

const char *flag_true(const char *value, void *target)
{
	*(bool *)target = true;
	return NULL;
}

const char *flag_text(const char *value, void *target)
{
	*(const char **)target = value;
	return *value ? NULL : "a name";
}

const char *flag_text_list(const char *value, void *target)
{
	vec_push((string_vec *)target, value);
	return *value ? NULL : "a name";
}

const char *flag_count(const char *value, void *target)
{
	autofree char *text = typed_tidy(value);
	uint64_t count;

	if (!text_to_uint(text, INT32_MAX, &count))
		return "a whole number";
	*(uint32_t *)target = count;
	return NULL;
}

const char *flag_numbers(const char *value, void *target)
{
	static const char expected[] = "a list of numbers, such as 1,4-6";
	autofree char *copy = typed_tidy(value);
	u32_vec *numbers = target;
	size_t before = numbers->len;

	/* Spaces also separate numbers, because pidof and pgrep print them so. */
	for (char *rest = copy, *range; (range = strsep(&rest, ", "));) {
		uint64_t first, last;

		if (!*range)
			continue;

		const char *start = strsep(&range, "-");

		if (!text_to_uint(start, INT32_MAX, &first) ||
		    !text_to_uint(range ?: start, first + MAX_RANGE, &last) || last < first)
			return expected;
		while (first <= last)
			vec_push(numbers, first++);
	}
	return numbers->len > before ? NULL : expected;
}

const char *flag_duration(const char *value, void *target)
{
	autofree char *text = typed_tidy(value);

	return duration_parse(text, target) && *(int64_t *)target > 0
		       ? NULL
		       : "a duration, such as 500ms, 10s or 1h30m";
}

/* Parses a decimal number. Returns the text after it and any spaces, or NULL if there is none. */
static const char *take_number(const char *text, double *number)
{
	char *end;

	*number = strtod(text, &end);
	return end > text && end <= text + strspn(text, "0123456789.eE+-") ? end + strspn(end, " ")
									   : NULL;
}

const char *flag_size(const char *value, void *target)
{
	static const char prefixes[] = "KMGT", expected[] = "a size, such as 64K or 512M";
	static const char *const endings[] = { "", "B", "i", "iB", "bytes" };
	autofree char *text = typed_tidy(value);
	double count;
	const char *unit = take_number(text, &count);
	const char *prefix = unit && *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
	double bytes = prefix ? ldexp(count, 10 * (int)(prefix - prefixes + 1)) : count;

	if (!unit || bytes < 1 || bytes > MAX_SIZE || (!prefix && bytes != floor(bytes)))
		return expected;
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (!strcasecmp(unit + !!prefix, endings[i])) {
			*(uint64_t *)target = (uint64_t)bytes;
			return NULL;
		}
	}
	return expected;
}

const char *flag_percent(const char *value, void *target)
{
	autofree char *text = typed_tidy(value);
	double percent;
	const char *unit = take_number(text, &percent);

	if (!unit || (*unit && !streq(unit, "%")) || percent < 0 || percent > 100)
		return "a percentage from 0 to 100";
	*(double *)target = percent / 100;
	return NULL;
}

const char *flag_frequency(const char *value, void *target)
{
	autofree char *text = typed_tidy(value);
	double count;
	const char *unit = take_number(text, &count);
	bool is_kilo = unit && tolower((unsigned char)*unit) == 'k';
	double hertz = is_kilo ? round(count * 1000) : count;

	/* A point is refused without "k", because "1.000" may be meant as a thousand. */
	if (!unit || (unit[is_kilo] && strcasecmp(unit + is_kilo, "Hz") != 0) || hertz < 0 ||
	    hertz > INT32_MAX || hertz != floor(hertz) || (!is_kilo && strchr(text, '.')))
		return "a whole number of samples a second, such as 49 or 49Hz";
	*(uint32_t *)target = (uint32_t)hertz;
	return NULL;
}

const char *flag_large_size(const char *value, void *target)
{
	autofree char *text = typed_tidy(value);

	return !flag_size(text, target) && isalpha((unsigned char)text[strlen(text) - 1])
		       ? NULL
		       : "a size with its unit, such as 512M or 10G";
}
