#include "record/runtimes/v8/translations.h"

#define SAFEPOINTS_HEADER_SIZE 16

/* The last opcode repeats operations of an earlier translation. Bytes above it are short for it. */
enum {
	INTERPRETED_WITH_RESULT,
	INTERPRETED,
	BEGIN = 14,
	BEGIN_WITH_FEEDBACK
};

struct operation {
	uint32_t opcode, first, second;
};

/* The number of operands of each opcode. */
static const char *operand_counts(uint32_t release)
{
	return release == 1209	 ? "53332134332100331111111111111111111101111121"
	       : release == 1306 ? "643321343331003311101111111111111111101111121"
				 : "";
}

bool translations_are_known(uint32_t release)
{
	return *operand_counts(release);
}

static bool is_at_end(struct cursor stream)
{
	return !stream.left || *stream.at == BEGIN || *stream.at == BEGIN_WITH_FEEDBACK;
}

static struct operation take_operation(struct cursor *stream, const char *counts)
{
	uint32_t opcode = cursor_uint(stream, 1), count = strlen(counts), operands[2] = {};

	if (opcode >= count)
		return (struct operation){ count - 1, opcode - count };
	for (int i = 0; i < counts[opcode] - '0'; i++) {
		uint32_t operand = cursor_uleb(stream);

		if (i < 2)
			operands[i] = operand;
	}
	return (struct operation){ opcode, operands[0], operands[1] };
}

/* The sign of these two operands is in their low bit. */
static void note_frame(struct translated_frames *frames, struct operation operation)
{
	int32_t bytecode = (int32_t)(operation.first >> 1);

	if (operation.opcode <= INTERPRETED && frames->count < MAX_PLACE_FRAMES)
		frames->at[frames->count++] =
			(struct translated_frame){ operation.second >> 1,
						   operation.first & 1 ? -bytecode : bytecode };
}

bool translation_read(struct cursor all, uint32_t offset, uint32_t release,
		      struct translated_frames *frames)
{
	const char *counts = operand_counts(release);
	struct cursor own = cursor_from(all, offset);

	frames->count = 0;
	if (!*counts || !own.left || !is_at_end(own))
		return false;

	/* The earlier translation is followed in step, operation for operation. */
	struct cursor earlier = cursor_from(all, offset - take_operation(&own, counts).first);

	take_operation(&earlier, counts);
	while (!is_at_end(own)) {
		struct operation operation = take_operation(&own, counts);

		if (operation.opcode != strlen(counts) - 1) {
			note_frame(frames, operation);
			if (!is_at_end(earlier))
				take_operation(&earlier, counts);
			continue;
		}
		for (uint32_t i = 0; i < operation.first && !is_at_end(earlier); i++)
			note_frame(frames, take_operation(&earlier, counts));
	}
	return !own.failed && !earlier.failed;
}

struct neighbour_calls safepoints_find(struct cursor table, uint32_t release, uint64_t offset)
{
	/* From V8 13 the header begins with the size of the frame. */
	struct cursor header = cursor_from(table, release < 1300 ? 0 : 4);
	uint32_t count = cursor_uint(&header, 4), sizes = cursor_uint(&header, 4);
	size_t registers_size = sizes >> 1 & 7, pc_size = sizes >> 4 & 7,
	       number_size = sizes >> 7 & 7;
	struct neighbour_calls calls = { -1, -1 };

	cursor_take(&table, SAFEPOINTS_HEADER_SIZE);
	for (uint32_t i = 0; (sizes & 1) && i < count && table.left; i++) {
		uint64_t pc = cursor_uint(&table, pc_size);
		int32_t number = (int32_t)((uint32_t)cursor_uint(&table, number_size) - 1);

		cursor_take(&table, pc_size + 1 + registers_size);
		if (number < 0)
			continue;
		if (pc >= offset)
			return (struct neighbour_calls){ calls.before, number, pc == offset };
		calls.before = number;
	}
	return calls;
}
