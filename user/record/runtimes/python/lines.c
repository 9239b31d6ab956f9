#include "record/runtimes/python/lines.h"

#define NO_LINE (-128)

/* The kinds of entry in a line table that move the line. */
enum {
	LINES_SAME_LINE = 10, /* 11 and 12 move it by one and two */
	LINES_NO_COLUMNS = 13,
	LINES_LONG = 14,
};

static int64_t take_line_change(struct cursor *table)
{
	uint32_t value = 0;

	for (unsigned shift = 0; shift < 32; shift += 6) {
		uint32_t byte = cursor_uint(table, 1);

		value |= (byte & 0x3f) << shift;
		if (!(byte & 0x40))
			break;
	}
	return value & 1 ? -(int64_t)(value >> 1) : value >> 1;
}

static int64_t line_from_3_11(struct cursor table, int first_line, uint64_t offset)
{
	int64_t line = first_line;

	/* Only an entry's first byte has its top bit set, so the columns need no decoding. */
	for (uint64_t end = 0; table.left;) {
		unsigned first = cursor_uint(&table, 1), kind = first >> 3 & 0xf;

		if (!(first & 0x80))
			continue;
		if (kind == LINES_NO_COLUMNS || kind == LINES_LONG)
			line += take_line_change(&table);
		else if (kind >= LINES_SAME_LINE && kind < LINES_NO_COLUMNS)
			line += kind - LINES_SAME_LINE;
		end += (uint64_t)((first & 7) + 1) * PYTHON_CODE_UNIT;
		if (offset < end)
			return line;
	}
	return 0;
}

/* Each entry moves the offset on, and then the line. */
static int64_t line_in_3_8(struct cursor table, int64_t line, uint64_t offset)
{
	for (uint64_t start = 0; table.left && (start += cursor_uint(&table, 1)) <= offset;)
		line += (int8_t)cursor_uint(&table, 1);
	return line;
}

/* Each entry is the size of a range, and how far its line is from the last one. */
static int64_t line_in_3_10(struct cursor table, int64_t line, uint64_t offset)
{
	for (uint64_t end = 0; table.left;) {
		end += cursor_uint(&table, 1);

		int8_t change = (int8_t)cursor_uint(&table, 1);

		line += change == NO_LINE ? 0 : change;
		if (offset < end)
			return line;
	}
	return 0;
}

int64_t python_line_at(enum python_lines kind, struct cursor table, int first_line, uint64_t offset)
{
	if (kind == PYTHON_LINES_3_8)
		return line_in_3_8(table, first_line, offset);
	return kind == PYTHON_LINES_3_10 ? line_in_3_10(table, first_line, offset)
					 : line_from_3_11(table, first_line, offset);
}
