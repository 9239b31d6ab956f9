#include "unit.h"

#include "base/cursor.h"
#include "base/dict.h"
#include "base/idmap.h"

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

RUN(CASE(escaping_keeps_text_and_nothing_else), CASE(numbers_survive_leb128_and_short_input_fails),
    CASE(a_dict_numbers_keys_in_order), CASE(an_idmap_finds_what_a_sweep_leaves))
