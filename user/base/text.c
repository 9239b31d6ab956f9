#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

void text_init(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
}

/* Returns the length in bytes of the first character, or 0 if it is not printable. */
static size_t printable_length(const char *text, size_t size)
{
	mbstate_t state = {};
	wchar_t c;

	if (*text >= ' ' && *text <= '~')
		return 1;

	size_t length = mbrtowc(&c, text, size, &state);

	if (!length || length > size || !iswprint(c))
		return 0;
	/* The bidirectional controls count as printable, but reorder the text after them. */
	if ((c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069))
		return 0;
	return length;
}

size_t text_escape(char *out, size_t room, const char *text, size_t size)
{
	size_t used = 0;

	for (size_t i = 0; i < size;) {
		size_t length = printable_length(text + i, size - i);

		if (used + (length ? length : strlen("\\xNN")) >= room)
			break;
		if (!length)
			used += sprintf(out + used, "\\x%02x", (unsigned char)text[i++]);
		while (length--)
			out[used++] = text[i++];
	}
	out[used] = '\0';
	return used;
}

bool text_to_uint(const char *text, uint64_t max, uint64_t *value)
{
	char *end;

	errno = 0;
	uint64_t parsed = strtoull(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || errno || parsed > max)
		return false;
	*value = parsed;
	return true;
}

void text_hex(char *out, const void *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	for (const uint8_t *byte = bytes; size--; byte++) {
		*out++ = digits[*byte >> 4];
		*out++ = digits[*byte & 0xf];
	}
	*out = '\0';
}
