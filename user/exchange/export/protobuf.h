/* Writes the fields of protobuf messages, and finds one in a server's answer. */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"

void protobuf_add_number(struct buf *message, unsigned field, uint64_t value);
void protobuf_add_fixed64(struct buf *message, unsigned field, uint64_t value);
void protobuf_add_bytes(struct buf *message, unsigned field, const void *bytes, size_t size);

/* Escapes what is not printable UTF-8, for which a reader would refuse the whole message. */
void protobuf_add_text(struct buf *message, unsigned field, const char *text);

/* Appends an inner message or a packed array, and frees it. */
void protobuf_add_message(struct buf *message, unsigned field, struct buf *inner);

/* Returns a cursor over the field's last value, which is empty if there is none. */
struct cursor protobuf_find(struct cursor message, unsigned field);
