#include "base/log.h"

#include <errno.h>
#include <stdarg.h>

#include "base/text.h"

#define ERASE_LINE "\r\033[K"

static bool progress_shown;
static void (*before_error)(void);

static void emit(const char *prefix, const char *end, const char *format, va_list args)
{
	int saved_errno = errno;
	char message[2048], safe[4 * sizeof(message)];

	vsnprintf(message, sizeof(message), format, args);
	text_escape(safe, sizeof(safe), message, strlen(message));
	fprintf(stderr, "%s%s%s%s", progress_shown ? ERASE_LINE : "", prefix, safe, end);
	progress_shown = !*end && *safe;
	errno = saved_errno;
}

#define EMIT(prefix, end)                        \
	do {                                     \
		va_list args;                    \
		va_start(args, format);          \
		emit(prefix, end, format, args); \
		va_end(args);                    \
	} while (0)

void log_before_error(void (*restore_terminal)(void))
{
	before_error = restore_terminal;
}

void log_error(const char *format, ...)
{
	int saved_errno = errno;

	if (before_error)
		before_error();
	errno = saved_errno;
	EMIT(LOG_ERROR_PREFIX, "\n");
}

void log_warning(const char *format, ...)
{
	EMIT("flamelog: warning: ", "\n");
}

void log_info(const char *format, ...)
{
	EMIT("flamelog: ", "\n");
}

void log_debug(const char *format, ...)
{
	if (getenv("FLAMELOG_DEBUG"))
		EMIT("flamelog: debug: ", "\n");
}

void log_progress(const char *format, ...)
{
	if (isatty(STDERR_FILENO))
		EMIT("", "");
}
