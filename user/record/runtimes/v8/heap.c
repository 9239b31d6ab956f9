#include "record/runtimes/v8/heap.h"

#include <uchar.h>

#define MAX_ARRAY_BYTES (4U << 20)
#define MAX_NAME_LENGTH 65536
#define MAX_STRING_PARTS 256

enum {
	STRING_SEQUENTIAL = 0,
	STRING_CONS = 1,
	STRING_EXTERNAL = 2,
	STRING_SLICED = 3,
	STRING_THIN = 5,
	STRING_SHAPE_MASK = 7,
	STRING_IS_ONE_BYTE = 8,
	STRING_IS_UNCACHED =
		16, /* only its resource's own code can tell where the characters are */
};

static bool may_be_object(uint64_t word)
{
	return word % 8 == V8_TAG && word > UINT16_MAX && !(word >> 56);
}

int heap_type(const struct heap *heap, uint64_t object)
{
	uint64_t map = may_be_object(object) ? memory_peek(heap->memory, object - V8_TAG, 8) : 0;
	uint64_t meta = may_be_object(map) ? memory_peek(heap->memory, map - V8_TAG, 8) : 0;

	/* A map is an object too, and no string. */
	if (!may_be_object(meta) ||
	    memory_peek(heap->memory, meta - V8_TAG + heap->layout->map_type, 2) <
		    heap->layout->types.first_not_string)
		return NOT_AN_OBJECT;
	return (int)memory_peek(heap->memory, map - V8_TAG + heap->layout->map_type, 2);
}

uint64_t heap_follow(const struct heap *heap, uint64_t object, uint64_t offset)
{
	uint64_t value = heap_field(heap, object, offset) & ~(uint64_t)V8_WEAK_BIT;

	heap->memory->failed |= may_be_object(value) && heap_type(heap, value) == NOT_AN_OBJECT;
	return value;
}

uint64_t heap_element(const struct heap *heap, uint64_t array, uint64_t number)
{
	heap->memory->failed |=
		number >= (uint32_t)heap_smi(heap, array, heap->layout->array_length);
	return heap_follow(heap, array, heap->layout->array_data + 8 * number);
}

bool heap_append_bytes(const struct heap *heap, uint64_t array, struct buf *out)
{
	const struct v8_layout *layout = heap->layout;

	return (heap_is(heap, array, layout->types.byte_arrays[0]) ||
		heap_is(heap, array, layout->types.byte_arrays[1])) &&
	       memory_append(heap->memory, array - V8_TAG + layout->array_data,
			     heap_smi(heap, array, layout->array_length), MAX_ARRAY_BYTES, out);
}

/* Returns the type, or NOT_AN_OBJECT for anything but a string. */
static int string_type(const struct heap *heap, uint64_t object)
{
	int type = heap_type(heap, object);

	return type < heap->layout->types.first_not_string ? type : NOT_AN_OBJECT;
}

static uint32_t string_length(const struct heap *heap, uint64_t string)
{
	return memory_int(heap->memory, string - V8_TAG + heap->layout->string_length);
}

bool heap_flatten(const struct heap *heap, uint64_t string, struct flat_string *flat)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t skipped = 0;

	for (int hop = 0, type; hop < 4 && (type = string_type(heap, string)) >= 0; hop++) {
		int shape = type & STRING_SHAPE_MASK;

		if (!hop)
			flat->length = string_length(heap, string);
		flat->width = type & STRING_IS_ONE_BYTE ? 1 : 2;
		if (shape == STRING_SEQUENTIAL || shape == STRING_EXTERNAL) {
			flat->address =
				skipped * flat->width +
				(shape == STRING_SEQUENTIAL
					 ? string - V8_TAG + layout->string_data
					 : heap_field(heap, string, layout->string_data + 8));
			return shape == STRING_SEQUENTIAL || !(type & STRING_IS_UNCACHED);
		}
		if (shape == STRING_CONS &&
		    string_length(heap, heap_follow(heap, string, layout->string_data + 8)))
			return false;
		if (shape == STRING_SLICED)
			skipped += (uint32_t)heap_smi(heap, string, layout->sliced_offset);
		string = heap_follow(heap, string, layout->string_data);
	}
	return false;
}

static void append_flat(const struct heap *heap, const struct flat_string *flat, struct buf *out)
{
	autobuf struct buf bytes = {};
	mbstate_t state = {};

	memory_append(heap->memory, flat->address, (uint64_t)flat->length * flat->width,
		      2 * (size_t)MAX_NAME_LENGTH, &bytes);
	for (struct cursor rest = cursor_over(bytes.at, bytes.len); rest.left;) {
		char encoded[MB_LEN_MAX];
		size_t length = c16rtomb(encoded, cursor_uint(&rest, flat->width) ?: '?', &state);

		if (length <= sizeof(encoded)) {
			buf_add(out, encoded, length);
		} else {
			buf_add_char(out, '?');
			state = (mbstate_t){};
		}
	}
}

void heap_append_string(const struct heap *heap, uint64_t string, struct buf *out)
{
	autovec u64_vec parts = {};
	struct flat_string flat;

	buf_extend(out, 0);
	vec_push(&parts, string);
	for (int count = 0; parts.len; count++) {
		uint64_t part = parts.at[--parts.len];
		int type = string_type(heap, part);

		if (count == MAX_STRING_PARTS || out->len > MAX_NAME_LENGTH) {
			heap->memory->failed = true;
			return;
		}
		if (heap_flatten(heap, part, &flat)) {
			append_flat(heap, &flat, out);
		} else if (type >= 0 && (type & STRING_SHAPE_MASK) == STRING_CONS) {
			vec_push(&parts, heap_field(heap, part, heap->layout->string_data + 8));
			vec_push(&parts, heap_field(heap, part, heap->layout->string_data));
		} else if (count || type >= 0) {
			heap->memory->failed = true;
		}
	}
}
