/*
 * Growable arrays of any type, declared as in `VEC(int) numbers = {}`. A zeroed struct is an empty
 * array. Growing an array may move its items. The macros evaluate `vec` more than once.
 */
#pragma once

#include "base/mem.h"

#define VEC(type)                \
	struct {                 \
		type *at;        \
		size_t len, cap; \
	}

/* Makes room for `extra` more items, without changing the length. */
#define vec_reserve(vec, extra)                                                    \
	do {                                                                       \
		size_t need_ = (vec)->len + (extra);                               \
		if (need_ > (vec)->cap || !(vec)->at) {                            \
			(vec)->cap = MAX(need_, 2 * (vec)->cap + 8);               \
			(vec)->at = must_reallocarray((vec)->at, (vec)->cap,       \
						      sizeof(typeof(*(vec)->at))); \
		}                                                                  \
	} while (0)

#define vec_push(vec, ...)                              \
	do {                                            \
		typeof(*(vec)->at) item_ = __VA_ARGS__; \
		vec_reserve(vec, 1);                    \
		(vec)->at[(vec)->len++] = item_;        \
	} while (0)

/* Appends zeroed items until the index exists, and evaluates to a pointer to that item. */
#define vec_grow_to(vec, index)                                                          \
	({                                                                               \
		size_t index_ = (index);                                                 \
		while ((vec)->len <= index_) {                                           \
			vec_reserve(vec, 1);                                             \
			memset(&(vec)->at[(vec)->len++], 0, sizeof(typeof(*(vec)->at))); \
		}                                                                        \
		&(vec)->at[index_];                                                      \
	})

/* Loops over the array, declaring `item` as a pointer to each item. The array must not grow. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare */
#define vec_each(item, vec) \
	for (typeof(*(vec)->at) *item = (vec)->at; item && item < (vec)->at + (vec)->len; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define vec_last(vec) ((vec)->at[(vec)->len - 1])

/* Sorts the array. `compare` and `context` are those of qsort_r(). */
#define vec_sort(vec, compare, context)                                                     \
	do {                                                                                \
		if ((vec)->len)                                                             \
			qsort_r((vec)->at, (vec)->len, sizeof(typeof(*(vec)->at)), compare, \
				(void *)(context));                                         \
	} while (0)

#define vec_free(vec)                           \
	do {                                    \
		free((void *)(vec)->at);        \
		memset(vec, 0, sizeof(*(vec))); \
	} while (0)

/* Frees a VEC at the end of its scope. It suits any VEC, because `at` is the first member. */
#define autovec CLEANUP(free_at)

typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;
typedef VEC(const char *) string_vec;
