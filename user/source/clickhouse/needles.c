#include "source/clickhouse/needles.h"

#include "base/text.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
/* Text after one of these characters need not appear in a match, so the needle ends before it. */
#define INTRICATE "([{\\"
#define REPEATS "?*+{"
#define MAX_NEEDLES 8
#define MAX_NEEDLE_LENGTH 32

static bool add_needle(struct buf *sql, const char *column, const char *pattern)
{
	const char *end = pattern + strcspn(pattern, INTRICATE), *longest = pattern;
	size_t most = 0;

	for (const char *at = pattern; at < end; at++) {
		size_t length = strspn(at, PLAIN);

		length -= length && at[length] && strchr(REPEATS, at[length]);
		if (length > most) {
			longest = at;
			most = length;
		}
	}

	char hex[2 * MAX_NEEDLE_LENGTH + 1];

	text_hex(hex, longest, MIN(most, MAX_NEEDLE_LENGTH));
	buf_printf(sql, " OR positionCaseInsensitive(%s, unhex('%s')) > 0", column, hex);
	return most;
}

void needles_add_condition(struct buf *sql, const char *column, const string_vec *patterns)
{
	autobuf struct buf choices = {};
	size_t count = 0;

	vec_each(pattern, patterns) {
		autofree char *copy = must_strdup(*pattern);

		if (strchr(copy, '|') && strpbrk(copy, INTRICATE))
			return;
		for (char *rest = copy, *choice; (choice = strsep(&rest, "|"));)
			if (++count > MAX_NEEDLES || !add_needle(&choices, column, choice))
				return;
	}
	if (count)
		buf_printf(sql, " AND (0%s)", choices.at);
}
