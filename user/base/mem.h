/*
 * Allocation that cannot fail, and variables that release what they hold at the end of their scope.
 *
 * Running out of memory is the one failure that library code does not return to its caller.
 */
#pragma once

#include "base/common.h"

#define OUT_OF_MEMORY "out of memory"

/* Logs OUT_OF_MEMORY and ends the process. Call it when a library's own allocation fails. */
_Noreturn void die_of_memory(void);

/* These work like their namesakes in the C library, but call die_of_memory() on failure. */
void *must_malloc(size_t size) __attribute__((returns_nonnull));
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_reallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *must_asprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

static inline char *must_strdup(const char *text)
{
	return must_asprintf("%s", text);
}

/* These three take the address of a variable, as the cleanup attribute requires. */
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

/*
 * After `autofree char *name = ...`, the name is freed when the variable goes out of scope.
 * CLEANUP() does the same with any function. Such a variable must always be initialized.
 */
#define CLEANUP(function) __attribute__((cleanup(function), unused))
#define autofree CLEANUP(free_at)
#define autoclose CLEANUP(close_at)
#define autofclose CLEANUP(fclose_at)

/* Returns the descriptor and sets the variable to -1, so that `autoclose` leaves it open. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
