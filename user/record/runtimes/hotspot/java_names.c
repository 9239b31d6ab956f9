#include "record/runtimes/hotspot/java_names.h"

#include <uchar.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define LETTERS_AND_DIGITS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Whatever run of `varying` follows the marker is cut, and so are the marker's last `cut` bytes. */
static const struct {
	const char *marker, *varying;
	size_t cut;
} generated[] = {
	{ "+0x", HEX_DIGITS, 3 }, /* any hidden class */
	{ "$$Lambda$", DIGITS, 1 },
	{ "jdk.proxy", DIGITS },
	{ ".$Proxy", DIGITS },
	{ "reflect.GeneratedMethodAccessor", DIGITS },
	{ "reflect.GeneratedConstructorAccessor", DIGITS },
	{ "reflect.GeneratedSerializationConstructorAccessor", DIGITS },
	{ "CGLIB$$", HEX_DIGITS, 2 },
	{ "ByGuice$$", HEX_DIGITS, 2 },
	{ "$HibernateProxy$", LETTERS_AND_DIGITS, 1 },
	{ "$ByteBuddy$", LETTERS_AND_DIGITS, 1 },
	{ "$MockitoMock$", LETTERS_AND_DIGITS, 1 },
};

/* Half of a character outside the basic plane takes three bytes. Returns its ten bits, or -1. */
static int surrogate_at(struct cursor text, size_t offset, unsigned kind)
{
	uint32_t bytes = cursor_uint_at(text, offset, 3);

	return (bytes & 0xc0f0ff) == (0x8000ed | kind << 8)
		       ? (int)((bytes >> 2 & 0x3c0) | (bytes >> 16 & 0x3f))
		       : -1;
}

void java_add_text(struct buf *out, struct cursor text)
{
	buf_extend(out, 0);
	while (text.left) {
		int high = surrogate_at(text, 0, 0xa0), low = surrogate_at(text, 3, 0xb0);
		char bytes[MB_LEN_MAX];
		size_t length = high < 0 || low < 0 ? SIZE_MAX
						    : c32rtomb(bytes, 0x10000 + (high << 10 | low),
							       &(mbstate_t){});

		if (length <= sizeof(bytes)) {
			buf_add(out, bytes, length);
			cursor_take(&text, 6);
		} else {
			buf_add_char(out, (char)cursor_uint(&text, 1));
		}
	}
}

void java_tidy_class(struct buf *name)
{
	for (char *slash = name->at; (slash = strchr(slash, '/'));)
		*slash = '.';
	for (size_t i = 0; i < ARRAY_SIZE(generated); i++) {
		for (char *at = name->at; (at = strstr(at, generated[i].marker));) {
			at += strlen(generated[i].marker);

			const char *rest = at + strspn(at, generated[i].varying);

			if (rest == at || !strchr(".$", *rest))
				continue;
			at -= generated[i].cut;
			memmove(at, rest, strlen(rest) + 1);
		}
	}
	buf_truncate(name, strlen(name->at));
}
