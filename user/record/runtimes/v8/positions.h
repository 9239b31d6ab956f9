/* V8's tables from an offset in code or bytecode to a position in a script. */
#pragma once

#include "base/cursor.h"

#define NOT_INLINED (-1)
#define NO_POSITION (-1)

struct source_position {
	int32_t offset;	 /* in characters, or NO_POSITION */
	int32_t inlined; /* the number of an inlined call, or NOT_INLINED */
};

struct source_position position_unpack(uint64_t packed);

/* Returns the position of the last entry at or before the offset. */
struct source_position position_find(struct cursor table, unsigned flag_bits, int64_t offset);

/*
 * Baseline code has a table of how many bytes it takes for each bytecode. `sizes` is V8's table of
 * the bytecodes' own sizes, with a row for each width of operands. Returns the offset of the
 * bytecode that an offset in the code belongs to, or -1.
 */
int64_t baseline_bytecode(struct cursor table, struct cursor bytecodes, struct cursor sizes,
			  uint64_t code_offset);

/* Finds V8's table of the bytecodes' sizes among other bytes, or gives a failed cursor. */
struct cursor find_bytecode_sizes(struct cursor bytes);
