#include "view/core/figures.h"

#include <math.h>
#include <wchar.h>

struct short_text figure_text(double value)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	struct short_text out;
	size_t prefix = 0;

	for (; fabs(value) >= 9999.5 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
		value /= 1000;

	double size = fabs(value);
	int decimals = !size || size >= 100 ? 0 : size >= 10 ? 1 : size >= 0.1 ? 2 : 3;

	snprintf(out.text, sizeof(out.text), "%.*f%s", decimals, value, prefixes[prefix]);
	return out;
}

struct short_text round_duration_text(int64_t duration)
{
	static const struct {
		int64_t length;
		const char *name;
	} units[] = {
		{ DAY, "d" }, { HOUR, "h" }, { MINUTE, "m" }, { SECOND, "s" }, { MILLISECOND, "ms" }
	};
	struct short_text out;
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(units) && duration % units[i].length)
		i++;
	snprintf(out.text, sizeof(out.text), "%ld%s", duration / units[i].length, units[i].name);
	return out;
}

/* The tags are those of perf, with two more kinds. */
const char *kind_tag(enum frame_kind kind)
{
	static const char *const tags[FRAME_KIND_COUNT] = { "[.] ", "[k] ", "[i] ", "[j] " };

	return tags[kind] ?: "";
}

char *text_fit_end(const char *text, int columns)
{
	size_t size = strlen(text) + 1;
	autofree wchar_t *characters = must_calloc(size, sizeof(wchar_t));
	size_t count = mbstowcs(characters, text, size), first = 0;

	count = count < size ? count : 0;

	int width = wcswidth(characters, count);
	bool is_cut = width > columns;

	while (first < count && width + is_cut > columns)
		width -= wcwidth(characters[first++]);
	return must_asprintf("%*s%s%ls", columns - width - is_cut, "", is_cut ? "…" : "",
			     characters + first);
}

struct short_text reason_text(struct wait_leaf reason)
{
	struct short_text out = { "running" };

	if (reason.is_wait)
		snprintf(out.text, sizeof(out.text), "%s%s",
			 reason.state == WAIT_IDLE ? "idle: " : "",
			 wait_reason_name(reason.reason));
	return out;
}
