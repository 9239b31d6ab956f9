/* Runs of bytes within a block's parts. Each comes after its length. */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"
#include "base/text.h"

static inline void add_run(struct buf *out, const void *bytes, size_t size)
{
	buf_add_uleb(out, size);
	buf_add(out, bytes, size);
}

static inline struct cursor take_run(struct cursor *from)
{
	return cursor_split(from, cursor_uleb(from));
}

/* Appends each column as a run, and frees it. */
static inline void add_columns(struct buf *out, struct buf *columns, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		add_run(out, columns[i].at, columns[i].len);
		vec_free(&columns[i]);
	}
}

static inline void take_columns(struct cursor *from, struct cursor *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		columns[i] = take_run(from);
}

/* Consumes a number that must be below `count`. Otherwise the cursor fails. */
static inline uint32_t take_number(struct cursor *from, size_t count)
{
	uint64_t number = cursor_uleb(from);

	if (number < count)
		return number;
	cursor_fail(from);
	return 0;
}

/* All strings of a profile are safe to show. An owner is several, with NULs between them. */
static inline bool is_escaped(struct cursor text)
{
	char safe[PATH_MAX];

	while (text.left) {
		size_t length = strnlen((const char *)text.at, text.left);

		if (length >= sizeof(safe) ||
		    text_escape(safe, sizeof(safe), (const char *)text.at, length) != length ||
		    memcmp(safe, text.at, length) != 0)
			return false;
		cursor_take(&text, MIN(length + 1, text.left));
	}
	return !text.failed;
}
