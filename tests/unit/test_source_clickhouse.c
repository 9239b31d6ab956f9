#include "unit.h"

#include <fnmatch.h>
#include <regex.h>

#include "source/clickhouse/needles.h"

#define NEEDLE_START "unhex('"

/* What ClickHouse would make of the condition. */
static bool lets_through(const char *pattern, const char *name)
{
	autobuf struct buf sql = {};

	needles_add_condition(&sql, "text", &(string_vec){ &pattern, 1 });
	if (!sql.len)
		return true;
	for (const char *at = sql.at; (at = strstr(at, NEEDLE_START));) {
		char needle[64] = {};

		at += strlen(NEEDLE_START);
		for (size_t length = 0; *at != '\''; at += 2)
			needle[length++] = (char)strtol((char[]){ at[0], at[1], 0 }, NULL, 16);
		if (strcasestr(name, needle))
			return true;
	}
	return false;
}

/* Each number spells another word, and the short ones come first. */
static const char *spell(char *word, unsigned number, const char *letters)
{
	char *end = word;

	for (; number; number = (number - 1) / strlen(letters))
		*end++ = letters[(number - 1) % strlen(letters)];
	*end = 0;
	return word;
}

TEST(no_short_pattern_loses_a_name_that_it_matches)
{
	char pattern[8], name[8];

	for (unsigned i = 0; strlen(spell(pattern, i, "a0?*+|()[]{}\\^")) <= 4; i++) {
		regex_t regex;
		bool is_regex = !regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);

		for (unsigned j = 0; strlen(spell(name, j, "aA0|")) <= 2; j++)
			if ((!fnmatch(pattern, name, FNM_CASEFOLD) ||
			     (is_regex && !regexec(&regex, name, 0, NULL, 0))) &&
			    !lets_through(pattern, name))
				fail_msg("'%s' loses '%s'", pattern, name);
		if (is_regex)
			regfree(&regex);
	}
}

TEST(plain_letters_keep_other_names_out)
{
	assert_false(lets_through("^dictFind$", "dictAdd"));
	assert_false(lets_through("redis-*", "nginx"));
	assert_false(lets_through("memcpy|flock", "memset"));
	assert_true(lets_through("memcpy|flock", "sys_flock"));
}

RUN(CASE(no_short_pattern_loses_a_name_that_it_matches), CASE(plain_letters_keep_other_names_out))
