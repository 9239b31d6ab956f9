/* Reads the objects in V8's heap. Each address here has its tag. */
#pragma once

#include "base/cursor.h"
#include "record/runtimes/v8/layout.h"

#define NOT_AN_OBJECT (-1)
#define V8_WEAK_BIT 2

struct heap {
	struct target_memory *memory;
	const struct v8_layout *layout;
	const struct inquiry *inquiry;
};

static inline uint64_t heap_field(const struct heap *heap, uint64_t object, uint64_t offset)
{
	return memory_word(heap->memory, object - V8_TAG + offset);
}

static inline int32_t heap_smi(const struct heap *heap, uint64_t object, uint64_t offset)
{
	return (int32_t)(heap_field(heap, object, offset) >> V8_SMI_SHIFT);
}

/* A word of a C++ object, or 0 if that is none. */
static inline uint64_t heap_member(const struct heap *heap, uint64_t object, uint64_t number)
{
	return object > UINT16_MAX && object % 8 == 0 && !(object >> 56)
		       ? memory_peek(heap->memory, object + 8 * number, 8)
		       : 0;
}

/* Any word may be asked about. An object that the collector has moved away has no type. */
int heap_type(const struct heap *heap, uint64_t object);

static inline bool heap_is(const struct heap *heap, uint64_t object, uint16_t type)
{
	return type && heap_type(heap, object) == type;
}

/*
 * A field that holds an object or a small integer. The read fails if the collector has moved the
 * object and not yet mended the field, since the object would else pass for a missing one. A weak
 * reference comes back as a plain one.
 */
uint64_t heap_follow(const struct heap *heap, uint64_t object, uint64_t offset);

/* Follows an element of an array. */
uint64_t heap_element(const struct heap *heap, uint64_t array, uint64_t number);

/* Appends the bytes of a ByteArray. False if the object is none. */
bool heap_append_bytes(const struct heap *heap, uint64_t array, struct buf *out);

/* Characters that lie side by side, in Latin-1 or UTF-16. */
struct flat_string {
	uint64_t address;
	uint32_t length, width;
};

/* False if the object is no string, or is still in two parts. */
bool heap_flatten(const struct heap *heap, uint64_t string, struct flat_string *flat);

/* Appends a string as UTF-8. Any other object counts as an empty one. */
void heap_append_string(const struct heap *heap, uint64_t string, struct buf *out);
