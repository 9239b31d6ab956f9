/* The decoders of HotSpot's and V8's tables, and the reader's view of memory. */
#include "unit.h"

#include "bpf/runtimes/hotspot/instructions.h"
#include "bpf/runtimes/v8/instructions.h"
#include "record/runtimes/hotspot/java_names.h"
#include "record/runtimes/hotspot/methods.h"
#include "record/runtimes/v8/positions.h"

#define BYTES(text) cursor_over(text, sizeof(text) - 1)
#define BYTES_AT(text) (&(struct cursor){ (const uint8_t *)(text), sizeof(text) - 1 })

static void expect_class(const char *raw, const char *tidy)
{
	autobuf struct buf name = {};

	java_add_text(&name, cursor_over(raw, strlen(raw)));
	java_tidy_class(&name);
	assert_string_equal(name.at, tidy);
}

TEST(generated_classes_lose_what_differs_between_runs)
{
	expect_class("com/acme/Cart$$Lambda$14+0x0000000800c01234", "com.acme.Cart$$Lambda");
	expect_class("com/acme/Cart$$Lambda+0x00007f3a2c001a40", "com.acme.Cart$$Lambda");
	expect_class("com/acme/Cart$$Lambda$1415", "com.acme.Cart$$Lambda");
	expect_class("java/lang/invoke/LambdaForm$MH+0x800000025",
		     "java.lang.invoke.LambdaForm$MH");
	expect_class("jdk/proxy2/$Proxy71", "jdk.proxy.$Proxy");
	expect_class("sun/reflect/GeneratedMethodAccessor9", "sun.reflect.GeneratedMethodAccessor");
	expect_class("a/Shop$$EnhancerBySpringCGLIB$$1f2e3d$$FastClassBySpringCGLIB$$9a",
		     "a.Shop$$EnhancerBySpringCGLIB$$FastClassBySpringCGLIB");
	expect_class("a/Item$HibernateProxy$Xk3P9aQ1", "a.Item$HibernateProxy");
}

TEST(written_classes_keep_their_numbers)
{
	expect_class("com/acme/Cart$1", "com.acme.Cart$1");
	expect_class("com/acme/CartKt$total$2$1", "com.acme.CartKt$total$2$1");
	expect_class("com/acme/Cart$$anonfun$total$3", "com.acme.Cart$$anonfun$total$3");
	expect_class("com/acme/Http$Proxy2", "com.acme.Http$Proxy2");
	expect_class("com/acme/$Proxy2Go", "com.acme.$Proxy2Go");
}

TEST(surrogate_pairs_become_one_character)
{
	expect_class("a/\xed\xa0\xb5\xed\xb2\xb3\xc3\xb6", "a.𝒳ö");
	expect_class("a/\xed\xa0\xb5", "a.\xed\xa0\xb5");
}

TEST(both_spellings_of_compressed_integers_are_read)
{
	assert_int_equal(take_compressed(BYTES_AT("\xbf"), false), 191);
	assert_int_equal(take_compressed(BYTES_AT("\xc0\x00"), false), 192);
	assert_int_equal(take_compressed(BYTES_AT("\xff\x01"), false), 319);
	assert_int_equal(take_compressed(BYTES_AT("\x01"), true), 0);
	assert_int_equal(take_compressed(BYTES_AT("\xc0\x01"), true), 191);
}

TEST(a_bytecode_has_the_line_of_the_nearest_entry_before_it)
{
	/* Line 20 at 0, line 21 at 4, then back to line 19 at 30, and line 23 at 10. */
	struct cursor table = BYTES("\xff\x00\x28\x21\xff\x34\x03\xff\x27\x08\x00");

	assert_int_equal(line_of_bytecode(table, false, NO_BYTECODE), 20);
	assert_int_equal(line_of_bytecode(table, false, 9), 21);
	assert_int_equal(line_of_bytecode(table, false, 10), 23);
	assert_int_equal(line_of_bytecode(table, false, 31), 19);
	assert_int_equal(line_of_bytecode((struct cursor){}, false, 31), 0);
}

TEST(positions_add_up_their_changes)
{
	/* Position 9 at the entry, 14 at offset 3, and 4 in the first inlined call at offset 8. */
	struct cursor table = BYTES("\x00\x28\x08\x14\x0b\xd8\xff\xff\xff\x0f");

	assert_int_equal(position_find(table, 1, 2).offset, 9);
	assert_int_equal(position_find(table, 1, 3).offset, 14);
	assert_int_equal(position_find(table, 1, 7).inlined, NOT_INLINED);
	assert_int_equal(position_find(table, 1, 8).inlined, 0);
	assert_int_equal(position_find(table, 1, 8).offset, 4);
	assert_int_equal(position_find((struct cursor){}, 1, 8).offset, NO_POSITION);
}

TEST(baseline_code_leads_to_its_bytecode)
{
	/* Three rows of four bytecodes. The second bytecode here has the first prefix. */
	struct cursor sizes = BYTES("\1\1\2\3\1\1\3\5\1\1\5\x9");
	struct cursor bytecodes = BYTES("\2x\0\3xxxx\2x"), table = BYTES("\x10\4\6\2");

	assert_int_equal(baseline_bytecode(table, bytecodes, sizes, 15), -1);
	assert_int_equal(baseline_bytecode(table, bytecodes, sizes, 19), 0);
	assert_int_equal(baseline_bytecode(table, bytecodes, sizes, 20), 2);
	assert_int_equal(baseline_bytecode(table, bytecodes, sizes, 27), 8);
	assert_int_equal(baseline_bytecode(table, bytecodes, sizes, 28), -1);
}

static size_t fetch_low_pages(void *fetches, void *bytes, size_t size, uint64_t address)
{
	++*(int *)fetches;
	memset(bytes, 'a', size);
	return address + size <= 8192 ? size : 0;
}

TEST(reads_of_memory_are_bounded)
{
	autofree struct target_memory *memory = must_calloc(1, sizeof(*memory));
	int fetches = 0;
	char text[16];

	memory->fetch = fetch_low_pages;
	memory->source = &fetches;
	memory_begin(memory);
	assert_string_equal(memory_text(memory, 5110, text, sizeof(text)), "aaaaaaaaaaaaaaa");
	assert_int_equal(memory_peek(memory, 8190, 4), 0);
	assert_false(memory->failed);
	assert_int_equal(memory_word(memory, UINT64_MAX - 3), 0);
	assert_true(memory->failed);

	/* A cycle of pointers stays in one cached line, and still comes to an end. */
	memory_begin(memory);
	fetches = 0;
	while (!memory->failed)
		memory_word(memory, 5120);
	assert_int_equal(fetches, 0);
}

TEST(a_long_name_stays_apart_from_its_like)
{
	autofree char *first = must_asprintf("%2000s", "a"), *second = must_asprintf("%2000s", "b");
	autovec struct description one = {}, other = {};

	description_add(&one, first, "", 0);
	description_add(&other, second, "", 0);
	assert_in_range(one.bytes.len, 1000, MAX_PLACE_TEXT + 3);
	assert_memory_not_equal(one.bytes.at, other.bytes.at, one.bytes.len);
}

#if !UNWIND_ARM64

static enum v8_frame_state v8_state_at(const char *code, size_t size, size_t pc)
{
	__u8 bytes[V8_BEHIND + V8_AHEAD] = {};

	memcpy(bytes + V8_BEHIND - pc, code, size);
	return v8_frame_state(bytes);
}

TEST(instructions_tell_whether_there_is_a_frame)
{
	/* push rbp; mov rbp, rsp; push rsi; mov rsp, rbp; pop rbp; ret */
	static const char function[] = "\x55\x48\x89\xe5\x56\x48\x8b\xe5\x5d\xc3";
	__u64 before[2];

	assert_int_equal(v8_state_at(function, 10, 0), V8_NO_FRAME);
	assert_int_equal(v8_state_at(function, 10, 1), V8_FRAME_PUSHED);
	assert_int_equal(v8_state_at(function, 10, 8), V8_IN_FRAME);
	assert_int_equal(v8_state_at(function, 10, 9), V8_FRAME_LEFT);

	assert_int_equal(x86_popped(0x905e5d41), 16); /* pop r13; pop rsi */
	assert_int_equal(x86_popped(0xc35d), 0);
	memcpy(before, "...\x49\xba\1\2\3\4\5\6\0\0\x41\xff\xd2", sizeof(before));
	assert_int_equal(hotspot_call_target(0x1000, before), 0x060504030201);
	memcpy(before, "...........\xe8\xf0\xff\xff\xff", sizeof(before));
	assert_int_equal(hotspot_call_target(0x1000, before), 0xff0);
}

#else

TEST(instructions_tell_whether_there_is_a_frame)
{
	assert_int_equal(arm64_pushed(0xd100c3ff), 48); /* sub sp, sp, #48 */
	assert_int_equal(arm64_popped(0x9100c3ff), 48);
	assert_int_equal(hotspot_call_target(0x1000, (__u64[]){ 0, 0x97fffffeULL << 32 }), 0xff4);
}

#endif

RUN(CASE(generated_classes_lose_what_differs_between_runs),
    CASE(written_classes_keep_their_numbers), CASE(surrogate_pairs_become_one_character),
    CASE(both_spellings_of_compressed_integers_are_read),
    CASE(a_bytecode_has_the_line_of_the_nearest_entry_before_it),
    CASE(positions_add_up_their_changes), CASE(baseline_code_leads_to_its_bytecode),
    CASE(reads_of_memory_are_bounded), CASE(a_long_name_stays_apart_from_its_like),
    CASE(instructions_tell_whether_there_is_a_frame))
