/*
 * A growable byte buffer. A zeroed struct is an empty buffer, whose `at` is NULL. Once anything has
 * been appended, a NUL follows the bytes, so `at` is also a C string. Free it with free(buf.at).
 */
#pragma once

#include "base/vec.h"

struct buf {
	char *at;
	size_t len, cap;
};

/* Frees the buffer at the end of its scope. */
#define autobuf CLEANUP(free_at)

/* Lengthens the buffer by `size` bytes, and returns a pointer to them for the caller to fill. */
static inline char *buf_extend(struct buf *buf, size_t size)
{
	vec_reserve(buf, size + 1);
	buf->len += size;
	buf->at[buf->len] = '\0';
	return buf->at + buf->len - size;
}

static inline void buf_add(struct buf *buf, const void *bytes, size_t size)
{
	char *room = buf_extend(buf, size);

	if (size)
		memcpy(room, bytes, size);
}

/* Appends formatted text. */
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);

/* Shortens the buffer to `length` bytes, which must not be more than it holds. */
void buf_truncate(struct buf *buf, size_t length);

/* These append an integer in LEB128, the variable-length encoding of DWARF. */
void buf_add_uleb(struct buf *buf, uint64_t value);
void buf_add_sleb(struct buf *buf, int64_t value);

static inline void buf_add_text(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

static inline void buf_add_char(struct buf *buf, char c)
{
	*buf_extend(buf, 1) = c;
}
