#include "unit.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "base/dict.h"
#include "base/idmap.h"

/* Friday 2026-12-25 10:00:00 UTC, which is 11:00 in the zone below. */
#define NOW (INT64_C(1798192800) * SECOND)
#define ZONE "CET-1CEST,M3.5.0,M10.5.0/3"

TEST(times_in_every_spelling)
{
	static const struct {
		const char *text;
		int64_t from_now;
	} cases[] = {
		{ "now", 0 },
		{ "10m", -10 * MINUTE },
		{ "-1h30m", -90 * MINUTE },
		{ " 2 Hours ago\r\n", -2 * HOUR },
		{ "10:30", -30 * MINUTE },
		{ "11:30", 30 * MINUTE - DAY },
		{ "today 11:30", 30 * MINUTE },
		{ "9:30:15.25 UTC", -30 * MINUTE + 15250 * MILLISECOND },
		{ "3:00 pm", 4 * HOUR - DAY },
		{ "Yesterday 03:12", -DAY - 8 * HOUR + 12 * MINUTE },
		{ "yesterday", -DAY - 11 * HOUR },
		{ "2026-12-25", -11 * HOUR },
		{ "2026/12/25 11:00", 0 },
		{ "2026-12-25t10:00:00z", 0 },
		{ "2026-12-25T05:00:00-05:00", 0 },
		{ "2026-12-25 15:30 +0530", 0 },
		{ "20261225T100000Z", 0 },
		{ "2026-07-01 12:00", -177 * DAY },
		{ "@1798192800.000000001", 1 },
	};

	setenv("TZ", ZONE, true);
	tzset();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int64_t time = 0;

		if (!time_parse(cases[i].text, NOW, &time) || time != NOW + cases[i].from_now)
			fail_msg("'%s' gives %s", cases[i].text, time_text(time).text);
	}
}

TEST(bad_and_ambiguous_times_are_refused)
{
	static const char *const cases[] = { "",
					     "10",
					     "25:00",
					     "12:61",
					     "2026-02-31",
					     "01/02/2026",
					     "10 parsecs",
					     "@",
					     "@99999999999999999999",
					     "03:12 CET",
					     "99999999999w",
					     "9999-01-01" };
	int64_t time;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (time_parse(cases[i], NOW, &time))
			fail_msg("'%s' is taken as %s", cases[i], time_text(time).text);
}

TEST(durations)
{
	int64_t duration;

	assert_true(duration_parse("1.5", &duration) && duration == 1500 * MILLISECOND);
	assert_true(duration_parse("1m 10MS", &duration) && duration == MINUTE + 10 * MILLISECOND);
	assert_true(duration_parse("1y 2mo", &duration) && duration == 425 * DAY);
	assert_false(duration_parse("-1s", &duration) || duration_parse("1s1", &duration) ||
		     duration_parse("s", &duration));
}

TEST(escaping_keeps_text_and_nothing_else)
{
	static const char *const cases[][2] = {
		{ "größe 漢字", "größe 漢字" },
		{ "a\n\033[2J\177", "a\\x0a\\x1b[2J\\x7f" },
		{ "\xff\xc2\x9b\xed\xa0\x80\xe6\xbc", "\\xff\\xc2\\x9b\\xed\\xa0\\x80\\xe6\\xbc" },
		{ "\xe2\x80\xac\xef\xbf\xbf", "\\xe2\\x80\\xac\\xef\\xbf\\xbf" },
	};
	char out[64];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		text_escape(out, sizeof(out), cases[i][0], strlen(cases[i][0]));
		assert_string_equal(out, cases[i][1]);
	}
	text_escape(out, 6, "漢字", strlen("漢字"));
	assert_string_equal(out, "漢");
}

TEST(numbers_survive_leb128_and_short_input_fails)
{
	static const int64_t values[] = { 0, 63, 64, -64, -65, 128, INT64_MAX, INT64_MIN };
	autobuf struct buf bytes = {};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		buf_add_sleb(&bytes, values[i]);
		buf_add_uleb(&bytes, values[i]);
	}

	struct cursor cursor = cursor_over(bytes.at, bytes.len);

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		assert_int_equal(cursor_sleb(&cursor), values[i]);
		assert_int_equal(cursor_uleb(&cursor), values[i]);
	}
	assert_false(cursor.failed);
	assert_string_equal(cursor_string(&cursor), "");
	assert_true(cursor.failed);
}

TEST(a_dict_numbers_keys_in_order)
{
	CLEANUP(dict_free) struct dict dict = {};

	for (uint32_t round = 0; round < 2; round++)
		for (uint32_t key = 0; key < 10000; key++)
			assert_int_equal(dict_add(&dict, &key, sizeof(key)), key);
	assert_int_equal(*(const uint32_t *)dict_key(&dict, 1234), 1234);
	assert_int_equal(dict_find(&dict, "absent", 6), DICT_MISSING);
}

static bool is_odd(void *value, void *numbers)
{
	return ((char *)value - (char *)numbers) % 2;
}

TEST(an_idmap_finds_what_a_sweep_leaves)
{
	CLEANUP(idmap_free) struct idmap map = {};
	static char numbers[5000];

	for (size_t id = 0; id < sizeof(numbers); id++)
		idmap_put(&map, id << 12, &numbers[id]);
	idmap_sweep(&map, is_odd, numbers);
	for (size_t id = 0; id < sizeof(numbers); id++)
		assert_ptr_equal(idmap_get(&map, id << 12), id % 2 ? NULL : &numbers[id]);
}

RUN(CASE(times_in_every_spelling), CASE(bad_and_ambiguous_times_are_refused), CASE(durations),
    CASE(escaping_keeps_text_and_nothing_else), CASE(numbers_survive_leb128_and_short_input_fails),
    CASE(a_dict_numbers_keys_in_order), CASE(an_idmap_finds_what_a_sweep_leaves))
