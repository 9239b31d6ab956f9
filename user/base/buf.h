/* A growable run of bytes, always followed by a NUL. All zeroes is an empty one. */
#pragma once

#include "base/vec.h"

struct buf {
	char *at;
	size_t len, cap;
};

#define autobuf CLEANUP(free_at)

/* Lengthens the buffer and points at the new bytes, which the caller fills. */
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

void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);
void buf_truncate(struct buf *buf, size_t length);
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
