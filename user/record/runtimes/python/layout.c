/*
 * Up to 3.12 the offsets are by release. From 3.13, _PyRuntime begins with a table of them. Each
 * release has added entries in the middle of that table, so its sections are known by how they
 * begin rather than by their positions. A new release thus has a good chance to work as it is.
 */
#include "record/runtimes/python/layout.h"

#define MAX_TABLE_WORDS 256
#define NEWEST_TRIED 15

#define WITH_GIL .thread_next = 8, .object_size = 16, .text_kind_bit = 2
#define BEFORE_3_11                                                                             \
	WITH_GIL, .runtime_interpreters = 32, .interpreter_threads = 8, .thread_id = 176,       \
		  .thread_frame = 24, .frame_previous = 24, .frame_code = 32,                   \
		  .code_first_line = 40, .code_file = 104, .code_name = 112, .code_lines = 120, \
		  .ascii_data = 48, .compact_data = 72
#define FROM_3_11                                                                           \
	WITH_GIL, .runtime_interpreters = 40, .thread_cframe = 56, .frame_instruction = 56, \
		  .code_file = 112, .code_name = 128, .code_lines = 136,                    \
		  .lines = PYTHON_LINES_3_11

static const struct python_layout by_release[] = {
	[8] = { BEFORE_3_11, .frame_instruction = 104, .frame_owner = 116 },
	[9] = { BEFORE_3_11, .frame_instruction = 104, .frame_owner = 116 },
	[10] = { BEFORE_3_11, .frame_instruction = 96, .frame_owner = 108,
		 .lines = PYTHON_LINES_3_10 },
	[11] = { FROM_3_11, .interpreter_threads = 16, .thread_id = 152, .cframe_frame = 8,
		 .cframe_previous = 16, .frame_code = 32, .frame_previous = 48,
		 .frame_is_entry = 68, .frame_owner = 69, .code_first_line = 72,
		 .code_beginning = 168, .code_bytecode = 184, .ascii_data = 48,
		 .compact_data = 72 },
	[12] = { FROM_3_11, .interpreter_threads = 72, .thread_id = 136, .frame_previous = 8,
		 .frame_owner = 70, .code_first_line = 68, .code_version = 92,
		 .code_beginning = 176, .code_bytecode = 192, .ascii_data = 40,
		 .compact_data = 56 },
};

/* Where each entry is in its section. A section begins with the size of its structure. */
enum {
	FREE_THREADED = 2,
	INTERPRETERS = 5,
	INTERPRETER_NEXT = 8,
	INTERPRETER_THREADS
};
enum {
	THREAD_PREVIOUS = 1,
	THREAD_NEXT,
	THREAD_INTERPRETER,
	THREAD_FRAME
};
enum {
	FRAME_PREVIOUS = 1,
	FRAME_CODE,
	FRAME_INSTRUCTION,
	FRAME_OWNER = 5,
	FRAME_COPY = 7
};
enum {
	CODE_FILE = 1,
	CODE_NAME = 3,
	CODE_LINES,
	CODE_FIRST_LINE,
	CODE_BYTECODE = 9,
	CODE_COPIES
};

struct table {
	struct cursor words;
	bool has_failed;
};

static uint64_t word(const struct table *table, size_t number)
{
	return cursor_uint_at(table->words, 8 * number, 8);
}

static uint64_t offset_below(struct table *table, size_t number, uint64_t limit)
{
	table->has_failed |= word(table, number) >= limit;
	return word(table, number);
}

static uint8_t small_offset(struct table *table, size_t number)
{
	return offset_below(table, number, UINT8_MAX - 8);
}

static bool begins_thread(const struct table *table, size_t at)
{
	return !word(table, at + THREAD_PREVIOUS) && word(table, at + THREAD_NEXT) == 8 &&
	       word(table, at + THREAD_INTERPRETER) == 16;
}

/* The thread's two IDs come before its stack's chunk and its status, which is an early field. */
static bool begins_thread_ids(const struct table *table, size_t at)
{
	return word(table, at + 1) == word(table, at) + 8 &&
	       word(table, at + 2) > word(table, at + 1) && word(table, at + 3) < word(table, at);
}

static bool begins_frame(const struct table *table, size_t at)
{
	return word(table, at + FRAME_PREVIOUS) == 8 && !word(table, at + FRAME_CODE);
}

/* The file, the name, the qualified name and the lines are neighbours. */
static bool begins_code(const struct table *table, size_t at)
{
	for (size_t i = CODE_FILE; i < CODE_LINES; i++)
		if (word(table, at + i + 1) != word(table, at + i) + 8)
			return false;
	return word(table, at) > word(table, at + CODE_LINES);
}

static size_t find(struct table *table, size_t after, bool (*begins)(const struct table *, size_t))
{
	for (size_t at = after + 1; at < MAX_TABLE_WORDS; at++)
		if (begins(table, at))
			return at;
	table->has_failed = true;
	return 0;
}

static bool read_table(unsigned minor, struct table *table, struct python_layout *layout)
{
	size_t thread = find(table, INTERPRETER_THREADS, begins_thread);
	size_t ids = find(table, thread + THREAD_FRAME, begins_thread_ids);
	size_t frame = find(table, ids, begins_frame), code = find(table, frame, begins_code);
	bool is_free_threaded = word(table, FREE_THREADED);
	bool has_copies = is_free_threaded && code > frame + FRAME_COPY;
	uint8_t object_size = is_free_threaded ? 32 : 16;

	*layout = (struct python_layout){
		.runtime_interpreters = offset_below(table, INTERPRETERS, UINT16_MAX),
		.interpreter_next = offset_below(table, INTERPRETER_NEXT, UINT16_MAX),
		.interpreter_threads = offset_below(table, INTERPRETER_THREADS, UINT16_MAX),
		.thread_next = small_offset(table, thread + THREAD_NEXT),
		.thread_frame = small_offset(table, thread + THREAD_FRAME),
		.thread_id = small_offset(table, ids),
		.frame_previous = small_offset(table, frame + FRAME_PREVIOUS),
		.frame_instruction = small_offset(table, frame + FRAME_INSTRUCTION),
		.frame_owner = small_offset(table, frame + FRAME_OWNER),
		.frame_copy = has_copies ? small_offset(table, frame + FRAME_COPY) : 0,
		.code_file = small_offset(table, code + CODE_FILE),
		.code_name = small_offset(table, code + CODE_NAME),
		.code_lines = small_offset(table, code + CODE_LINES),
		.code_first_line = small_offset(table, code + CODE_FIRST_LINE),
		.code_bytecode = small_offset(table, code + CODE_BYTECODE),
		.code_copies = has_copies ? small_offset(table, code + CODE_COPIES) : 0,
		.object_size = object_size,
		.ascii_data = object_size + 24,
		.compact_data = object_size + 40,
		.text_kind_bit = has_copies ? 8 : 2,
		.lines = PYTHON_LINES_3_11,
	};
	/* The table lacks these two, and BPF can do without them. */
	if (minor <= NEWEST_TRIED) {
		layout->code_version = layout->code_first_line + 24;
		layout->code_beginning = (layout->code_copies ?: layout->code_bytecode) - 16;
	}
	/* BPF copies each structure up to one of its fields. */
	return !table->has_failed && layout->thread_frame < layout->thread_id &&
	       MAX(layout->frame_instruction, layout->frame_copy) < layout->frame_owner &&
	       MAX(layout->code_lines, layout->code_copies) < layout->code_bytecode;
}

bool python_find_layout(unsigned minor, struct cursor runtime, struct python_layout *layout)
{
	if (minor >= ARRAY_SIZE(by_release))
		return cursor_starts_with(runtime, "xdebugpy", 8) &&
		       read_table(minor, &(struct table){ runtime }, layout);
	*layout = by_release[minor];
	return layout->thread_id;
}
