#include "model/frame_name.h"

#include "base/text.h"

#define SUFFIX_LENGTH 4

static const char *const suffixes[FRAME_KIND_COUNT] = {
	[FRAME_KERNEL] = "_[k]",
	[FRAME_INLINED] = "_[i]",
	[FRAME_JIT] = "_[j]",
};

enum frame_kind frame_name_kind(const char *text, size_t *name_length)
{
	*name_length = strlen(text);
	for (enum frame_kind kind = FRAME_KERNEL; kind <= FRAME_JIT; kind++) {
		if (ends_with(text, suffixes[kind])) {
			*name_length -= SUFFIX_LENGTH;
			return kind;
		}
	}
	if (streq(text, GUEST_FRAME))
		return FRAME_GUEST;
	return starts_with(text, INCOMPLETE_PREFIX) ? FRAME_INCOMPLETE : FRAME_USER;
}

size_t frame_name_make(char out[FRAME_NAME_SIZE], const char *name, enum frame_kind kind)
{
	if (kind == FRAME_INCOMPLETE)
		return snprintf(out, FRAME_NAME_SIZE, INCOMPLETE_PREFIX "%s]", name);
	if (kind == FRAME_GUEST)
		return snprintf(out, FRAME_NAME_SIZE, GUEST_FRAME);
	if (!*name)
		name = "[unnamed]";

	size_t length = text_escape(out, FRAME_NAME_SIZE - SUFFIX_LENGTH, name, strlen(name)), bare;

	for (char *separator = out; (separator = strchr(separator, ';'));)
		*separator = ':';
	/* A name must not pass for a kernel frame, or for a marker. */
	if (starts_with(out, INCOMPLETE_PREFIX) || streq(out, GUEST_FRAME))
		out[0] = '(';
	if (frame_name_kind(out, &bare) != FRAME_USER)
		out[bare] = '-';
	return suffixes[kind] ? (size_t)(stpcpy(out + length, suffixes[kind]) - out) : length;
}

const char *frame_kind_word(enum frame_kind kind)
{
	static const char *const words[] = { "user",	   "kernel", "inlined", "jit",
					     "incomplete", "thread", "guest" };

	return words[kind];
}
