/* The standard headers and the small macros that nearly every file uses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Evaluates to -1, 0 or 1, as a comparison function for qsort() must. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define SWAP(a, b)                     \
	do {                           \
		typeof(a) kept_ = (a); \
		(a) = (b);             \
		(b) = kept_;           \
	} while (0)

/* Has the compiler check the format string, which is argument number `at`, counting from 1. */
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Has the compiler refuse a call that ignores the function's result. */
#define MUST_CHECK __attribute__((warn_unused_result))
