#include "base/mem.h"

#include <stdarg.h>

#include "base/log.h"

void die_of_memory(void)
{
	log_error(OUT_OF_MEMORY);
	_exit(EXIT_FAILURE);
}

static void *checked(void *memory)
{
	if (!memory)
		die_of_memory();
	return memory;
}

void *must_malloc(size_t size)
{
	return checked(malloc(size ? size : 1));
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
