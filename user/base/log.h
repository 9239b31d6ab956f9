/* Messages for people, on standard error. Names in them cannot control a terminal. */
#pragma once

#include "base/mem.h"

#define LOG_ERROR_PREFIX "flamelog: error: "

void log_error(const char *format, ...) PRINTF_LIKE(1);
void log_warning(const char *format, ...) PRINTF_LIKE(1);
void log_info(const char *format, ...) PRINTF_LIKE(1);

/* For a program that has taken over the screen, and must give it back for an error to show. */
void log_before_error(void (*give_back)(void));

/* Shown only when FLAMELOG_DEBUG is set. */
void log_debug(const char *format, ...) PRINTF_LIKE(1);

/* One line that is redrawn on a terminal and erased by the next message, or by "". */
void log_progress(const char *format, ...) PRINTF_LIKE(1);

/* Logs an error and evaluates to the negative errno, for `return fail(...)`. */
#define fail(error, ...)                   \
	({                                 \
		int error_ = (error);      \
		log_error(__VA_ARGS__);    \
		error_ > 0 ? -error_ : -1; \
	})
