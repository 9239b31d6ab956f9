/* Small text helpers, and the escaping that makes any bytes safe to show. */
#pragma once

#include "base/mem.h"

/* Makes the C library read text as UTF-8, whatever the user's locale. Call it first. */
void text_init(void);

/*
 * Copies text, writing \xNN for each byte that is not part of a printable UTF-8
 * character. The result is cut to fit `room` with its NUL. Returns its length.
 */
size_t text_escape(char *out, size_t room, const char *text, size_t size);

/* A whole decimal number of at most `max`, with nothing around it. */
bool text_to_uint(const char *text, uint64_t max, uint64_t *value);

/* Writes 2 * size hex digits and a NUL. */
void text_hex(char *out, const void *bytes, size_t size);

static inline bool streq(const char *a, const char *b)
{
	return !strcmp(a, b);
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && streq(text + length - suffix_length, suffix);
}

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
