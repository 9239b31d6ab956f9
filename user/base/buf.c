#include "base/buf.h"

#include <stdarg.h>

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	size_t size = vsnprintf(NULL, 0, format, args);
	va_end(args);

	va_start(args, format);
	vsnprintf(buf_extend(buf, size), size + 1, format, args);
	va_end(args);
}

void buf_truncate(struct buf *buf, size_t length)
{
	buf->len = length;
	buf_extend(buf, 0);
}

void buf_add_uleb(struct buf *buf, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buf_add_char(buf, (char)(value | 0x80));
	buf_add_char(buf, (char)value);
}

void buf_add_sleb(struct buf *buf, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		buf_add_char(buf, (char)(value | 0x80));
	buf_add_char(buf, (char)(value & 0x7f));
}
