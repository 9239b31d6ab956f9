#include <xxhash.h>

#include "record/reader/reader.h"

/* A text that is cut keeps a hash of the whole, so that it stays apart from others. */
static void add_text(struct buf *bytes, const char *text)
{
	size_t length = strlen(text);

	if (length > MAX_PLACE_TEXT)
		buf_printf(bytes, "%.*s...%08x", MAX_PLACE_TEXT - 16, text,
			   (uint32_t)XXH3_64bits(text, length));
	else
		buf_add_text(bytes, text);
	buf_add_char(bytes, '\0');
}

void description_add(struct description *description, const char *function, const char *file,
		     uint32_t line)
{
	bool is_last = description->frame_count == MAX_PLACE_FRAMES - 1;

	if (description->frame_count == MAX_PLACE_FRAMES)
		return;
	description->frame_count++;
	buf_add_uleb(&description->bytes, is_last ? 0 : line);
	add_text(&description->bytes, is_last ? "" : *function ? function : "[unnamed]");
	add_text(&description->bytes, is_last ? "" : file);
}

void description_add_gap(struct description *description)
{
	if (description->frame_count < MAX_PLACE_FRAMES) {
		description->frame_count++;
		buf_add(&description->bytes, "\0\0", 3);
	}
}
