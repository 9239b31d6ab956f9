/* Small text helpers, and the escaping that makes any bytes safe to show. */
#pragma once

#include "base/common.h"

/* Makes the C library read text as UTF-8, whatever the locale. Call it at start-up. */
void text_init(void);

/*
 * Copies `size` bytes of text to `out`, writing \xNN for each byte that is not part of a printable
 * UTF-8 character. The copy and its NUL are cut to fit in `room` bytes. Returns the copy's length.
 */
size_t text_escape(char *out, size_t room, const char *text, size_t size);

/* Parses a decimal integer. Returns false if the text holds anything else, or it exceeds `max`. */
bool text_to_uint(const char *text, uint64_t max, uint64_t *value);

/* Writes the bytes in lower-case hexadecimal. `out` needs room for 2 * size digits and a NUL. */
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

/* Returns the ending of an English noun that follows this count: "s", or nothing. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
