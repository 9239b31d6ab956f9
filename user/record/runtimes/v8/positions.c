#include "record/runtimes/v8/positions.h"

#define OFFSET_BITS 30
#define INLINED_BITS 16
#define OPERAND_WIDTHS 3
#define MAX_BYTECODES 256
/* The first two bytecodes are prefixes that widen the next one's operands. */
#define PREFIXES 2

/* Each row starts with the prefixes and the debugger's bytecodes, which seldom change. */
#define FIRST_ROW "\1\1\1\1\1\2\3\4\5\5\6"
#define SECOND_ROW "\1\1\1\1\1\3\5\7\x9\7\x9"

struct source_position position_unpack(uint64_t packed)
{
	bool is_external = packed & 1;

	return (struct source_position){
		is_external ? NO_POSITION : (int32_t)(packed >> 1 & ((1U << OFFSET_BITS) - 1)) - 1,
		(int32_t)(packed >> (1 + OFFSET_BITS) & ((1U << INLINED_BITS) - 1)) - 1
	};
}

struct source_position position_find(struct cursor table, unsigned flag_bits, int64_t offset)
{
	uint64_t packed = 0;

	/* The offsets count from that of a function's entry, before its first instruction. */
	for (int64_t at = -1; table.left;) {
		at += (uint32_t)cursor_uleb(&table) >> flag_bits % 32;

		uint64_t change = cursor_uleb(&table);

		if (at > offset)
			break;
		packed += change >> 1 ^ -(change & 1);
	}
	return position_unpack(packed);
}

int64_t baseline_bytecode(struct cursor table, struct cursor bytecodes, struct cursor sizes,
			  uint64_t code_offset)
{
	uint64_t end = cursor_uleb(&table), offset = 0; /* the prologue comes first */

	while (code_offset >= end && table.left && offset < bytecodes.left) {
		uint64_t first = cursor_uint_at(bytecodes, offset, 1);
		uint64_t row = first < PREFIXES ? first + 1 : 0;
		uint64_t bytecode = row ? cursor_uint_at(bytecodes, offset + 1, 1) : first;

		end += cursor_uleb(&table);
		if (code_offset < end)
			return (int64_t)offset;
		offset += !!row +
			  cursor_uint_at(sizes, row * (sizes.left / OPERAND_WIDTHS) + bytecode, 1);
	}
	return -1;
}

struct cursor find_bytecode_sizes(struct cursor bytes)
{
	const uint8_t *first = memmem(bytes.at, bytes.left, FIRST_ROW, strlen(FIRST_ROW));
	struct cursor rest = cursor_from(bytes, first ? (size_t)(first - bytes.at) : SIZE_MAX);
	const uint8_t *second =
		rest.failed ? NULL
			    : memmem(rest.at, MIN(rest.left, MAX_BYTECODES + strlen(SECOND_ROW)),
				     SECOND_ROW, strlen(SECOND_ROW));

	return cursor_split(&rest, second ? OPERAND_WIDTHS * (size_t)(second - first) : SIZE_MAX);
}
