/*
 * Messages for people, written to standard error, one line for each call. Control characters are
 * escaped, so a name from a profiled program cannot control the terminal. errno is preserved.
 */
#pragma once

#include "base/common.h"

#define LOG_ERROR_PREFIX "flamelog: error: "

void log_error(const char *format, ...) PRINTF_LIKE(1);
void log_warning(const char *format, ...) PRINTF_LIKE(1);
void log_info(const char *format, ...) PRINTF_LIKE(1);

/*
 * Sets a function to call before each error is logged, or none if it is NULL. A full-screen
 * program uses it to restore the terminal, so that the message can be seen.
 */
void log_before_error(void (*restore_terminal)(void));

/* Logs only if the environment variable FLAMELOG_DEBUG is set. */
void log_debug(const char *format, ...) PRINTF_LIKE(1);

/*
 * Shows a progress line, if standard error is a terminal. The next message replaces that line,
 * and an empty progress line erases it.
 */
void log_progress(const char *format, ...) PRINTF_LIKE(1);

/*
 * Logs an error and evaluates to -error, as in `return fail(errno, "cannot open %s: %m", path)`.
 * If `error` is not positive, the result is -1.
 */
#define fail(error, ...)                   \
	({                                 \
		int error_ = (error);      \
		log_error(__VA_ARGS__);    \
		error_ > 0 ? -error_ : -1; \
	})
