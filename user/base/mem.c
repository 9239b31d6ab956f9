#include "base/mem.h"

#include <stdarg.h>

#include "base/log.h"

static void *checked(void *memory)
{
	if (!memory) {
		log_error("out of memory");
		_exit(EXIT_FAILURE);
	}
	return memory;
}

void *must_calloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *must_reallocarray(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ? count : 1, size));
}

char *must_asprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return checked(text);
}
