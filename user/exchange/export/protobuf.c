#include "exchange/export/protobuf.h"

#include "base/text.h"

#define WIRE_BITS 3

enum wire_type {
	WIRE_NUMBER,
	WIRE_FIXED64,
	WIRE_BYTES,
	WIRE_FIXED32 = 5,
};

void protobuf_add_number(struct buf *message, unsigned field, uint64_t value)
{
	buf_add_uleb(message, field << WIRE_BITS | WIRE_NUMBER);
	buf_add_uleb(message, value);
}

void protobuf_add_fixed64(struct buf *message, unsigned field, uint64_t value)
{
	buf_add_uleb(message, field << WIRE_BITS | WIRE_FIXED64);
	buf_add(message, &value, sizeof(value));
}

void protobuf_add_bytes(struct buf *message, unsigned field, const void *bytes, size_t size)
{
	buf_add_uleb(message, field << WIRE_BITS | WIRE_BYTES);
	buf_add_uleb(message, size);
	buf_add(message, bytes, size);
}

void protobuf_add_text(struct buf *message, unsigned field, const char *text)
{
	size_t size = strlen(text), room = size * strlen("\\xNN") + 1;
	autofree char *safe = must_malloc(room);

	protobuf_add_bytes(message, field, safe, text_escape(safe, room, text, size));
}

void protobuf_add_message(struct buf *message, unsigned field, struct buf *inner)
{
	protobuf_add_bytes(message, field, inner->at ?: "", inner->len);
	vec_free(inner);
}

static struct cursor take_value(struct cursor *message, enum wire_type type)
{
	struct cursor rest = *message;

	switch (type) {
	case WIRE_NUMBER:
		cursor_uleb(&rest);
		return cursor_split(message, message->left - rest.left);
	case WIRE_FIXED64:
		return cursor_split(message, sizeof(uint64_t));
	case WIRE_BYTES:
		return cursor_split(message, cursor_uleb(message));
	case WIRE_FIXED32:
		return cursor_split(message, sizeof(uint32_t));
	}
	cursor_fail(message);
	return *message;
}

struct cursor protobuf_find(struct cursor message, unsigned field)
{
	struct cursor found = {};

	while (message.left) {
		uint64_t tag = cursor_uleb(&message);
		struct cursor value = take_value(&message, tag % (1 << WIRE_BITS));

		if (tag >> WIRE_BITS == field)
			found = value;
	}
	return message.failed ? (struct cursor){} : found;
}
