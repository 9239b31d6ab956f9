#include "model/frame_name.h"

#include "base/text.h"

#define SUFFIX_LENGTH 4

static const char *const suffixes[FRAME_KIND_COUNT] = {
	[FRAME_KERNEL] = "_[k]",
	[FRAME_INLINED] = "_[i]",
	[FRAME_JIT] = "_[j]",
};

static const char *const prefixes[FRAME_KIND_COUNT] = {
	[FRAME_INCOMPLETE] = INCOMPLETE_PREFIX,
	[FRAME_BLOCKED] = BLOCKED_PREFIX,
	[FRAME_IDLE] = IDLE_PREFIX,
};

/* Returns FRAME_USER if the text is no marker. */
static enum frame_kind kind_of_marker(const char *text)
{
	for (enum frame_kind kind = 0; *text == '[' && kind < FRAME_KIND_COUNT; kind++)
		if (prefixes[kind] && starts_with(text, prefixes[kind]))
			return kind;
	return streq(text, GUEST_FRAME) ? FRAME_GUEST : FRAME_USER;
}

enum frame_kind frame_name_kind(const char *text, size_t *name_length)
{
	*name_length = strlen(text);
	for (enum frame_kind kind = FRAME_KERNEL; kind <= FRAME_JIT; kind++) {
		if (ends_with(text, suffixes[kind])) {
			*name_length -= SUFFIX_LENGTH;
			return kind;
		}
	}
	return kind_of_marker(text);
}

size_t frame_name_make(char out[FRAME_NAME_SIZE], const char *name, enum frame_kind kind)
{
	if (prefixes[kind])
		return snprintf(out, FRAME_NAME_SIZE, "%s%s]", prefixes[kind], name);
	if (kind == FRAME_GUEST)
		return snprintf(out, FRAME_NAME_SIZE, GUEST_FRAME);
	if (!*name)
		name = "[unnamed]";

	size_t length = text_escape(out, FRAME_NAME_SIZE - SUFFIX_LENGTH, name, strlen(name)), bare;

	for (char *separator = out; (separator = strchr(separator, ';'));)
		*separator = ':';
	/* A name must not pass for a kernel frame, or for a marker. */
	if (kind_of_marker(out) != FRAME_USER)
		out[0] = '(';
	if (frame_name_kind(out, &bare) != FRAME_USER)
		out[bare] = '-';
	return suffixes[kind] ? (size_t)(stpcpy(out + length, suffixes[kind]) - out) : length;
}

const char *frame_kind_word(enum frame_kind kind)
{
	static const char *const words[] = { "user",   "kernel", "inlined", "jit", "incomplete",
					     "thread", "guest",	 "blocked", "idle" };

	return words[kind];
}
