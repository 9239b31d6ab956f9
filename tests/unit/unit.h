/* cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"

#define TEST(name) static void name(void **state)
#define CASE(name) cmocka_unit_test(name)

#define RUN(...)                                                                 \
	int main(void)                                                           \
	{                                                                        \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };               \
		text_init();                                                     \
		return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL); \
	}
