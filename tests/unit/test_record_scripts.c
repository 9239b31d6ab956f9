/* Merging an interpreter's frames with native ones, and the tables of lines. */
#include "unit.h"

#include <ctype.h>

#include "record/objects/script_merge.h"
#include "record/runtimes/python/layout.h"
#include "record/runtimes/python/lines.h"

#define INTERPRETER 100
#define LIBRARY 200
#define SCRIPT 300

/*
 * Stacks are written from the leaf. `L` is the loop, `i` other code of the interpreter, and `x` a
 * library's. A script's frames are digits, with `!` after one that native code has called.
 */
static void expect_merge(const char *native, const char *script, enum stack_end end,
			 bool has_spare_loops, const char *expected, enum stack_end expected_end)
{
	autovec frame_vec listed = {};
	struct script_merge merge = { .end = end, .has_spare_loops = has_spare_loops };
	char text[32] = "";

	for (size_t i = 0; native[i]; i++) {
		vec_push(&merge.frames,
			 (struct frame){ native[i] == 'x' ? LIBRARY : INTERPRETER, native[i] });
		if (native[i] == 'L')
			vec_push(&merge.loops, i);
	}
	vec_push(&listed, (struct frame){ OBJECT_SCRIPT });
	for (; *script; script++)
		if (isdigit(*script))
			vec_push(&listed,
				 (struct frame){
					 SCRIPT,
					 *script | (script[1] == '!' ? SCRIPT_ENTERS_LOOP : 0) });
	merge.script = listed.at;
	merge.script_count = listed.len;
	script_merge(&merge);
	for (size_t i = 0; i < merge.frames.len; i++)
		text[i] = (char)(merge.frames.at[i].offset ?: '_');
	vec_free(&merge.frames);
	vec_free(&merge.loops);
	assert_string_equal(text, expected);
	assert_int_equal(merge.end, expected_end);
}

TEST(each_call_of_an_interpreter_goes_below_its_loop)
{
	expect_merge("iLxLi", "12!34!", STACK_WHOLE, false, "i12Lx34Li", STACK_WHOLE);
	expect_merge("Li", "1!2", STACK_WHOLE, false, "12Li", STACK_WHOLE);
}

TEST(only_the_innermost_call_can_be_half_made)
{
	expect_merge("ixLi", "1!23!", STACK_WHOLE, false, "ix23Li", STACK_WHOLE);
	expect_merge("LxLi", "23!", STACK_WHOLE, false, "Lx23Li", STACK_WHOLE);
	expect_merge("ii", "1!", STACK_WHOLE, false, "ii", STACK_WHOLE);
	expect_merge("ii", "12!", STACK_WHOLE, false, "ii", STACK_INTERPRETER);
}

TEST(calls_that_cannot_be_paired_keep_their_order_and_lose_no_library_unmarked)
{
	expect_merge("iLiLi", "12!", STACK_WHOLE, true, "i12Li", STACK_WHOLE);
	expect_merge("iLxLi", "12!", STACK_WHOLE, true, "i12Li", STACK_INTERPRETER);
	expect_merge("xLi", "12!3!", STACK_WHOLE, false, "x123Li", STACK_WHOLE);
}

TEST(a_native_stack_without_its_root_is_not_counted)
{
	expect_merge("iLxL", "1!2!", STACK_NO_CFI, false, "i12", STACK_NO_CFI);
	expect_merge("x", "1!2!", STACK_NO_CFI, false, "x_12", STACK_NO_CFI);
}

static void expect_lines(enum python_lines kind, const char *table, size_t size, const int *lines,
			 size_t count)
{
	for (size_t unit = 0; unit < count; unit++)
		assert_int_equal(python_line_at(kind, cursor_over(table, size), 10, 2 * unit),
				 lines[unit]);
}

TEST(python_line_tables_of_every_form)
{
	/* Short form; one line on, for two units; no columns, 100 on; long form, 2 back. */
	expect_lines(PYTHON_LINES_3_11, "\x80\x00\xd9\x04\x08\xe8\x48\x03\xf0\x05\x00\x01\x01", 13,
		     (int[]){ 10, 11, 11, 111, 109, 0 }, 6);
	/* One line on; code without a line; 2 back. */
	expect_lines(PYTHON_LINES_3_10, "\x04\x01\x02\x80\x02\xfe", 6, (int[]){ 11, 11, 11, 9, 0 },
		     5);
	expect_lines(PYTHON_LINES_3_8, "\x00\x01\x04\x7f\x00\x01\x02\xfe", 8,
		     (int[]){ 11, 11, 139, 137 }, 4);
}

TEST(a_later_python_is_read_if_its_table_has_the_sections_and_else_refused)
{
	uint64_t table[] = {
		0x7970677562656478,
		0x031400f0,
		0,
		9000,
		900,
		936,
		8000,
		7272,
		7264,
		7336,
		7400,
		16,
		900,
		0,
		8,
		16,
		72,
		80,
		88,
		176,
		184,
		256,
		32,
		36,
		88,
		8,
		0,
		56,
		80,
		74,
		64,
		216,
		112,
		120,
		128,
		136,
		68,
		52,
		96,
		104,
		208,
		0,
	};
	struct python_layout layout;

	assert_true(python_find_layout(20, cursor_over(table, sizeof(table)), &layout));
	assert_int_equal(layout.thread_id, 176);
	assert_int_equal(layout.frame_owner, 74);
	assert_int_equal(layout.code_name, 128);
	assert_int_equal(layout.code_version + layout.code_beginning, 0);
	table[33] += 8;
	assert_false(python_find_layout(20, cursor_over(table, sizeof(table)), &layout));
}

RUN(CASE(each_call_of_an_interpreter_goes_below_its_loop),
    CASE(only_the_innermost_call_can_be_half_made),
    CASE(calls_that_cannot_be_paired_keep_their_order_and_lose_no_library_unmarked),
    CASE(a_native_stack_without_its_root_is_not_counted), CASE(python_line_tables_of_every_form),
    CASE(a_later_python_is_read_if_its_table_has_the_sections_and_else_refused))
