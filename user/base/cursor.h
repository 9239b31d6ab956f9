/*
 * The one way to read untrusted binary input. A read past the end gives zeroes
 * and sets `failed` for good, so callers check once, after a run of reads.
 * Integers are little-endian, like both supported architectures.
 */
#pragma once

#include "base/mem.h"

struct cursor {
	const uint8_t *at;
	size_t left;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .left = size };
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->left = 0;
}

/* Points at the next `size` bytes, or gives NULL. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *taken = cursor->at;

	if (size > cursor->left || !taken) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	cursor->left -= size;
	return taken;
}

/* The next `size` bytes, as a cursor of their own. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
	const void *taken = cursor_take(cursor, size);

	return taken ? cursor_over(taken, size) : (struct cursor){ .failed = true };
}

static inline struct cursor cursor_from(struct cursor cursor, uint64_t offset)
{
	cursor_take(&cursor, offset);
	return cursor;
}

static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
	const void *taken = cursor_take(cursor, size);
	uint64_t value = 0;

	if (taken)
		memcpy(&value, taken, size);
	return value;
}

static inline uint64_t cursor_uint_at(struct cursor cursor, uint64_t offset, size_t size)
{
	cursor_take(&cursor, offset);
	return cursor_uint(&cursor, size);
}

static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = cursor_uint(cursor, 1);

		value |= (byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift + 7 < 64)
			value |= UINT64_MAX << (shift + 7);
		return value;
	}
	cursor_fail(cursor);
	return 0;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
	if (cursor->left && *cursor->at < 0x80) {
		cursor->left--;
		return *cursor->at++;
	}
	if (cursor->left > 1 && cursor->at[1] < 0x80) {
		cursor->left -= 2;
		cursor->at += 2;
		return (cursor->at[-2] & 0x7f) | cursor->at[-1] << 7;
	}
	return cursor_leb(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
	if (cursor->left && *cursor->at < 0x80) {
		uint8_t byte = (uint8_t)cursor_uleb(cursor);

		return byte < 0x40 ? byte : byte - 0x80;
	}
	return (int64_t)cursor_leb(cursor, true);
}

/* The next NUL-terminated string, or "". */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
	const char *text = cursor_take(cursor, length + 1);

	return text ? text : "";
}

static inline bool cursor_starts_with(struct cursor cursor, const void *bytes, size_t size)
{
	return cursor.left >= size && !memcmp(cursor.at, bytes, size);
}
