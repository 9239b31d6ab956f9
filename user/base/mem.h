/* Allocation that cannot fail, and cleanup at the end of a scope. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define SWAP(a, b)                     \
	do {                           \
		typeof(a) kept_ = (a); \
		(a) = (b);             \
		(b) = kept_;           \
	} while (0)
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

#define OUT_OF_MEMORY "out of memory"

_Noreturn void die_of_memory(void);

/* These call that when memory runs out. */
void *must_malloc(size_t size) __attribute__((returns_nonnull));
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_reallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *must_asprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

static inline char *must_strdup(const char *text)
{
	return must_asprintf("%s", text);
}

static inline void free_at(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_at(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline void fclose_at(FILE **file)
{
	if (*file)
		fclose(*file);
}

#define CLEANUP(function) __attribute__((cleanup(function), unused))
#define autofree CLEANUP(free_at)
#define autoclose CLEANUP(close_at)
#define autofclose CLEANUP(fclose_at)

/* Moves a descriptor out of a variable that would close it. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
