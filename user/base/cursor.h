/*
 * A bounds-checked reader, through which all untrusted binary input is parsed. A read past the end
 * returns zero and sets `failed`, which stays set. So a caller can do many reads and check once.
 * Integers are little-endian, as they are on both supported architectures.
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

/* Marks the input as malformed. Every later read fails. */
static inline void cursor_fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->left = 0;
}

/* Consumes `size` bytes and returns a pointer to them, or NULL if fewer are left. */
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

/* Consumes `size` bytes and returns a cursor over them. If fewer are left, both cursors fail. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
	const void *taken = cursor_take(cursor, size);

	return taken ? cursor_over(taken, size) : (struct cursor){ .failed = true };
}

/* Returns a copy of the cursor that starts `offset` bytes later. */
static inline struct cursor cursor_from(struct cursor cursor, uint64_t offset)
{
	cursor_take(&cursor, offset);
	return cursor;
}

/* Consumes an unsigned integer of `size` bytes. `size` must be at most 8. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
	const void *taken = cursor_take(cursor, size);
	uint64_t value = 0;

	if (taken)
		memcpy(&value, taken, size);
	return value;
}

/* Returns the integer that lies `offset` bytes ahead, or 0. The caller's cursor is unchanged. */
static inline uint64_t cursor_uint_at(struct cursor cursor, uint64_t offset, size_t size)
{
	cursor_take(&cursor, offset);
	return cursor_uint(&cursor, size);
}

/* Consumes a LEB128 integer. cursor_uleb() and cursor_sleb() add fast paths for short ones. */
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

/* Consumes a NUL-terminated string. If there is no NUL, the cursor fails and "" is returned. */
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
