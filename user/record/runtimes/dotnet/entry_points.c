#include "record/runtimes/dotnet/entry_points.h"

#define BLOCK_SIZE 16
#define MAX_METHODS (1U << 24)
#define MAX_BUCKET_BITS 20
#define MAX_TYPES_IN_SIGNATURE 4096

enum signature_flag {
	HAS_TYPE_ARGUMENTS = 0x04,
	HAS_SLOT = 0x08,
	HAS_REFERENCE = 0x10,
	HAS_CONSTRAINT = 0x20,
	HAS_OWNER = 0x40,
	HAS_MODULE = 0x80,
};

enum type_code {
	POINTER = 0x0f,
	REFERENCE,
	VALUE_TYPE,
	CLASS,
	TYPE_VARIABLE,
	ARRAY,
	INSTANCE,
	FUNCTION = 0x1b,
	VECTOR = 0x1d,
	METHOD_VARIABLE,
	REQUIRED_MODIFIER,
	OPTIONAL_MODIFIER,
	NAMED_VARIABLE = 0x3b,
	NATIVE_VALUE_TYPE = 0x3d,
	IN_MODULE = 0x3f,
	PINNED = 0x45,
};

/* The ones at the bottom of a number's first byte count the bytes that follow. */
static uint64_t take_number(struct cursor *bytes, bool is_signed)
{
	unsigned size = __builtin_ctz(~cursor_uint_at(*bytes, 0, 1) | 0x10) + 1;
	unsigned bits = size == 5 ? 32 : 7 * size;
	uint64_t value = cursor_uint(bytes, size) >> (8 * size - bits);

	return is_signed && value >> (bits - 1) ? value - (UINT64_C(1) << bits) : value;
}

/* In a signature they are at the top, and the most significant byte comes first. */
static uint32_t take_count(struct cursor *signature)
{
	uint32_t first = cursor_uint(signature, 1), value = first & (first < 0x80 ? 0x7f : 0x3f);

	for (int more = first < 0x80 ? 0 : first < 0xc0 ? 1 : 3; more; more--)
		value = value << 8 | cursor_uint(signature, 1);
	return value;
}

static void skip_counts(struct cursor *signature)
{
	for (uint32_t count = take_count(signature); count && signature->left; count--)
		take_count(signature);
}

/* NOLINTNEXTLINE(misc-no-recursion): `allowance` bounds it */
static void skip_types(struct cursor *signature, uint64_t count, unsigned *allowance)
{
	for (; count && !signature->failed; count--) {
		enum type_code code = cursor_uint(signature, 1);
		bool is_prefix =
			code == REQUIRED_MODIFIER || code == OPTIONAL_MODIFIER || code == IN_MODULE;

		if (!*allowance) {
			cursor_fail(signature);
			return;
		}
		--*allowance;
		if (is_prefix || code == VALUE_TYPE || code == CLASS || code == TYPE_VARIABLE ||
		    code == METHOD_VARIABLE || code == NAMED_VARIABLE || code == FUNCTION)
			take_count(signature);
		if (is_prefix || code == POINTER || code == REFERENCE || code == VECTOR ||
		    code == PINNED || code == NATIVE_VALUE_TYPE || code == ARRAY ||
		    code == INSTANCE)
			skip_types(signature, 1, allowance);
		if (code == INSTANCE || code == FUNCTION)
			skip_types(signature, take_count(signature) + (code == FUNCTION),
				   allowance);
		if (code == ARRAY && take_count(signature)) {
			skip_counts(signature);
			skip_counts(signature);
		}
	}
}

static uint32_t take_signature(struct cursor *signature)
{
	unsigned flags = take_count(signature), allowance = MAX_TYPES_IN_SIGNATURE;

	if (flags & HAS_MODULE)
		take_count(signature);

	bool is_foreign = (flags & (HAS_MODULE | HAS_SLOT | HAS_REFERENCE)) ||
			  ((flags & HAS_OWNER) &&
			   (cursor_uint_at(*signature, 0, 1) == IN_MODULE ||
			    cursor_uint_at(*signature, 0, 2) == (INSTANCE | IN_MODULE << 8)));

	skip_types(signature, !!(flags & HAS_OWNER), &allowance);

	uint32_t method = take_count(signature);

	if (flags & HAS_TYPE_ARGUMENTS)
		skip_types(signature, take_count(signature), &allowance);
	skip_types(signature, !!(flags & HAS_CONSTRAINT), &allowance);
	return is_foreign ? METHOD_IS_UNKNOWN : method;
}

static void take_entry(struct cursor entry, uint32_t method, u32_vec *methods)
{
	uint64_t number = take_number(&entry, false);

	number >>= number & 1 ? 2 : 1;
	if (!entry.failed && number < methods->len)
		methods->at[number] = methods->at[number] && methods->at[number] != method
					      ? METHOD_IS_UNKNOWN
					      : method;
}

/* A block of the array is a binary tree. Returns a failed cursor if it lacks the element. */
static struct cursor find_element(struct cursor node, unsigned number)
{
	for (unsigned bit = BLOCK_SIZE / 2; bit; bit /= 2) {
		struct cursor rest = node;
		uint64_t value = take_number(&rest, false);

		if (value & (number & bit ? 2 : 1))
			node = number & bit ? cursor_from(node, value >> 2) : rest;
		else
			return value == 4ULL * number ? rest : (struct cursor){ .failed = true };
	}
	return node;
}

void entry_points_read_plain(struct cursor table, u32_vec *methods)
{
	uint64_t head = take_number(&table, false), size = 1 << MIN(head & 3, 2);

	for (uint64_t i = 0; i < MIN(head >> 2, MAX_METHODS) && i / BLOCK_SIZE * size < table.left;
	     i++) {
		uint64_t block = cursor_uint_at(table, i / BLOCK_SIZE * size, size);

		take_entry(find_element(cursor_from(table, block), i % BLOCK_SIZE), i + 1, methods);
	}
}

/* A hash table's buckets lie one after another. Each entry is a byte of its hash, and an offset. */
void entry_points_read_generic(struct cursor table, u32_vec *methods)
{
	uint64_t head = cursor_uint(&table, 1), size = 1 << MIN(head & 3, 2);
	uint64_t end = cursor_uint_at(table, size << MIN(head >> 2, MAX_BUCKET_BITS), size);
	struct cursor entries = cursor_from(table, cursor_uint_at(table, 0, size));

	while (entries.left && table.left - entries.left < end) {
		cursor_uint(&entries, 1);

		uint64_t here = table.left - entries.left;
		struct cursor entry = cursor_from(table, here + take_number(&entries, true));
		uint32_t method = take_signature(&entry);

		take_entry(entry, method, methods);
	}
}
