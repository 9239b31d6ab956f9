#include "record/runtimes/v8/code.h"

#include "record/runtimes/v8/functions.h"
#include "record/runtimes/v8/positions.h"
#include "record/runtimes/v8/translations.h"

#define CODE_ALIGNMENT 32
#define MAX_CODE_SIZE (1U << 20)
#define MAX_STUB_SIZE (64U << 10)
#define MAX_BYTECODES_SIZE (1U << 20)
#define BYTECODE_SIZES_SIZE 768
#define CODE_KIND_MASK 15
#define REGEXP_KIND_BEFORE_MARKERS 3
#define EXIT_SIZE 4
#define WRAPPED_SHARED 8
#define INLINING_ENTRY_SIZE 16
/* In the deoptimization data: after the inlining positions, and in each entry for an exit. */
#define FIRST_EXIT_OFFSET 1
#define FIRST_EXIT_ENTRY 4
#define EXIT_ENTRY_LENGTH 3
#define EXIT_TRANSLATION 1

struct code {
	uint64_t object, start;
	uint32_t kind;
};

static int32_t position_in_bytecodes(const struct heap *heap, uint64_t bytecodes, int64_t offset)
{
	autobuf struct buf table = {};

	heap_append_bytes(heap, heap_follow(heap, bytecodes, heap->layout->bytecodes_positions),
			  &table);
	return position_find(cursor_over(table.at, table.len), heap->layout->position_flag_bits,
			     offset)
		.offset;
}

bool describe_interpreted(const struct heap *heap, const struct v8_question *question,
			  struct description *description)
{
	int64_t offset = (int64_t)question->offset - (heap->layout->bytecodes_data - V8_TAG);
	bool has_bytecodes = heap_is(heap, question->bytecodes, heap->layout->types.bytecodes);
	bool has_offset = has_bytecodes &&
			  offset < heap_smi(heap, question->bytecodes, heap->layout->array_length);

	/* Optimized code, which has no bytecodes in its frame, may have had functions inlined. */
	if (question->kind == V8_UNPLACED && !has_bytecodes)
		description_add_gap(description);
	function_describe(heap, question->owner,
			  has_offset ? position_in_bytecodes(heap, question->bytecodes, offset)
				     : NO_POSITION,
			  description);
	return true;
}

/* Nothing leads from an address to its object, so this looks back for the nearest header. */
static bool find_code(const struct heap *heap, uint64_t pc, uint64_t limit, struct code *code)
{
	const struct v8_code_layout *layout = &heap->layout->code;
	const struct v8_types *types = &heap->layout->types;

	for (uint64_t start = pc & -CODE_ALIGNMENT; pc - start < limit && !heap->memory->failed;
	     start -= CODE_ALIGNMENT) {
		uint64_t object = start - layout->header_size + V8_TAG;

		if (!heap_is(heap, object, layout->stream_code ? types->instructions : types->code))
			continue;
		if (layout->stream_code) {
			object = heap_field(heap, object, layout->stream_code);
			if (!heap_is(heap, object, types->code) ||
			    heap_field(heap, object, layout->start) != start)
				return false;
		}
		*code = (struct code){ object, start,
				       heap_field(heap, object, layout->flags) & CODE_KIND_MASK };
		return pc - start < (uint32_t)heap_field(heap, object, layout->size);
	}
	return false;
}

static uint64_t unwrap(const struct heap *heap, uint64_t shared)
{
	return heap_is(heap, shared, heap->layout->types.shared_wrapper)
		       ? heap_field(heap, shared, WRAPPED_SHARED)
		       : shared;
}

static int32_t position_in_baseline(const struct heap *heap, const struct code *code,
				    const struct v8_question *question)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t array = heap_follow(heap, code->object, layout->code.deoptimization);
	autobuf struct buf table = {}, bytecodes = {}, sizes = {};

	if (!question->bytecode_sizes || !heap_is(heap, array, layout->types.bytecodes))
		return NO_POSITION;
	heap_append_bytes(heap, heap_follow(heap, code->object, layout->code.positions), &table);
	memory_append(heap->memory, array - V8_TAG + layout->bytecodes_data,
		      heap_smi(heap, array, layout->array_length), MAX_BYTECODES_SIZE, &bytecodes);
	memory_append(heap->memory, question->bytecode_sizes, BYTECODE_SIZES_SIZE, SIZE_MAX,
		      &sizes);

	int64_t offset = baseline_bytecode(
		cursor_over(table.at, table.len), cursor_over(bytecodes.at, bytecodes.len),
		find_bytecode_sizes(cursor_over(sizes.at, sizes.len)),
		question->pc - question->is_return_address - code->start);

	return position_in_bytecodes(heap, array, offset);
}

static void append_safepoints(const struct heap *heap, const struct code *code, struct buf *table)
{
	uint64_t sizes = heap_field(heap, code->object, heap->layout->code.size);

	memory_append(heap->memory, code->start + (uint32_t)sizes, sizes >> 32, MAX_CODE_SIZE,
		      table);
}

/*
 * A caller that was deoptimized returns to one of the exits at the end of its code. The entry for
 * its call in the table of safepoints, which follows the code, has the call's offset, the exit's
 * number and the exit's offset, in as few bytes as each needs. Returns the first of these, or 0.
 */
static uint64_t call_before_exit(const struct heap *heap, const struct code *code, uint64_t exit,
				 uint64_t first_exit)
{
	uint64_t number = (exit - first_exit) / EXIT_SIZE + 1;
	size_t width = exit < UINT8_MAX ? 1 : exit < UINT16_MAX ? 2 : 3;
	autobuf struct buf table = {};

	append_safepoints(heap, code, &table);
	for (size_t number_width = 2; number_width && !(number >> 8 * number_width);
	     number_width--) {
		uint64_t wanted = number | (exit + 1) << 8 * number_width;
		const char *found = memmem(table.at, table.len, &wanted, number_width + width);
		uint64_t call =
			found && (size_t)(found - table.at) >= width
				? cursor_uint_at(cursor_over(found - width, width), 0, width)
				: 0;

		if (call && call <= first_exit)
			return call;
	}
	return 0;
}

static void read_translation(const struct heap *heap, uint64_t data, const struct buf *all,
			     int32_t number, struct translated_frames *frames)
{
	uint64_t entry = heap->layout->code.inlining_positions + FIRST_EXIT_ENTRY +
			 EXIT_ENTRY_LENGTH * (uint64_t)number;

	frames->count = 0;
	if (number >= 0 &&
	    !translation_read(cursor_over(all->at, all->len),
			      heap_element(heap, data, entry + EXIT_TRANSLATION) >> V8_SMI_SHIFT,
			      heap->layout->release, frames))
		heap->memory->failed = true;
}

/* Between two calls, only the functions that both are in can be told. */
static void find_translated(const struct heap *heap, const struct code *code, uint64_t offset,
			    struct translated_frames *frames)
{
	uint64_t data = heap_follow(heap, code->object, heap->layout->code.deoptimization);
	autobuf struct buf table = {}, all = {};
	struct translated_frames before;
	size_t shared = 0;

	append_safepoints(heap, code, &table);
	heap_append_bytes(heap, heap_element(heap, data, 0), &all);

	struct neighbour_calls calls =
		safepoints_find(cursor_over(table.at, table.len), heap->layout->release, offset);

	read_translation(heap, data, &all, calls.after, frames);
	if (calls.is_exact)
		return;
	read_translation(heap, data, &all, calls.before, &before);
	while (shared < MIN(before.count, frames->count) &&
	       before.at[shared].literal == frames->at[shared].literal &&
	       (!shared || before.at[shared - 1].bytecode == frames->at[shared - 1].bytecode))
		shared++;
	frames->count = shared;
}

static uint64_t bytecodes_of(const struct heap *heap, uint64_t shared)
{
	uint64_t data = heap_follow(heap, shared, V8_SHARED_DATA);

	return heap_is(heap, data, heap->layout->types.code)
		       ? heap_follow(heap, data, heap->layout->code.deoptimization)
		       : data;
}

static bool describe_translated(const struct heap *heap, const struct code *code, uint64_t offset,
				struct description *description)
{
	const struct v8_code_layout *layout = &heap->layout->code;
	uint64_t data = heap_follow(heap, code->object, layout->deoptimization);
	uint64_t outermost = unwrap(heap, heap_element(heap, data, layout->shared)),
		 shared = outermost;
	struct translated_frames frames;

	find_translated(heap, code, offset, &frames);
	if (!frames.count)
		function_describe(heap, shared, NO_POSITION, description);
	for (size_t i = frames.count; i--;) {
		shared = unwrap(heap, heap_element(heap, heap_element(heap, data, layout->literals),
						   frames.at[i].literal));

		uint64_t bytecodes = bytecodes_of(heap, shared);

		function_describe(
			heap, shared,
			heap_is(heap, bytecodes, heap->layout->types.bytecodes)
				? position_in_bytecodes(heap, bytecodes, frames.at[i].bytecode)
				: NO_POSITION,
			description);
	}
	return shared == outermost;
}

static bool describe_optimized(const struct heap *heap, const struct code *code,
			       const struct v8_question *question, struct description *description)
{
	const struct v8_code_layout *layout = &heap->layout->code;
	uint64_t data = heap_follow(heap, code->object, layout->deoptimization);
	uint64_t offset = question->pc - code->start;
	uint64_t first_exit =
		heap_element(heap, data, layout->inlining_positions + FIRST_EXIT_OFFSET) >>
		V8_SMI_SHIFT;
	struct source_position position = { NO_POSITION, NOT_INLINED };
	autobuf struct buf table = {}, calls = {};

	heap_append_bytes(heap, heap_follow(heap, code->object, layout->positions), &table);
	heap_append_bytes(heap, heap_element(heap, data, layout->inlining_positions), &calls);
	if (first_exit && offset >= first_exit)
		offset = question->is_return_address
				 ? call_before_exit(heap, code, offset, first_exit)
				 : 0;
	if (question->kind != V8_FRAMELESS && offset && !table.len &&
	    code->kind == layout->baseline_kind + 1U &&
	    translations_are_known(heap->layout->release))
		return describe_translated(heap, code, offset, description);
	if (question->kind != V8_FRAMELESS && offset && table.len)
		position = position_find(cursor_over(table.at, table.len),
					 heap->layout->position_flag_bits,
					 (int64_t)(offset - question->is_return_address));
	else if (question->kind != V8_FRAMELESS && calls.len)
		description_add_gap(description);
	while (position.inlined != NOT_INLINED && description->frame_count < MAX_PLACE_FRAMES) {
		struct cursor call = cursor_from(cursor_over(calls.at, calls.len),
						 (uint64_t)position.inlined * INLINING_ENTRY_SIZE);
		uint64_t caller = cursor_uint(&call, 8);
		int32_t literal = (int32_t)cursor_uint(&call, 4);

		if (call.failed)
			return false;
		function_describe(
			heap,
			unwrap(heap, literal < 0 ? heap_element(heap, data, layout->shared)
						 : heap_element(heap,
								heap_element(heap, data,
									     layout->literals),
								literal)),
			position.offset, description);
		position = position_unpack(caller);
	}
	function_describe(heap, unwrap(heap, heap_element(heap, data, layout->shared)),
			  position.offset, description);
	return true;
}

/* Whether the code is that of the function in the frame. */
static bool belongs_to(const struct heap *heap, const struct code *code, uint64_t shared)
{
	const struct v8_code_layout *layout = &heap->layout->code;
	uint64_t data = heap_follow(heap, code->object, layout->deoptimization);

	if (code->kind == layout->baseline_kind)
		return heap_follow(heap, shared, V8_SHARED_DATA) == code->object;
	return code->kind > layout->baseline_kind &&
	       unwrap(heap, heap_element(heap, data, layout->shared)) == shared;
}

bool describe_compiled(const struct heap *heap, const struct v8_question *question,
		       struct description *description)
{
	uint32_t baseline = heap->layout->code.baseline_kind;
	struct code code = {};
	/* Deoptimization patches code. Where the function is known, that is check enough. */
	bool is_found = (question->identity ||
			 memory_peek(heap->memory, question->pc, 8) == question->code) &&
			find_code(heap, question->pc - question->is_return_address,
				  question->kind == V8_STUB ? MAX_STUB_SIZE : MAX_CODE_SIZE, &code);

	if (question->identity && is_found && belongs_to(heap, &code, question->owner)) {
		if (code.kind > baseline)
			return describe_optimized(heap, &code, question, description);
		function_describe(heap, question->owner,
				  position_in_baseline(heap, &code, question), description);
	} else if (question->kind == V8_COMPILED) {
		/* The code is a wrapper, gone, or without a frame yet. The function is sure. */
		if (!is_found || code.kind >= baseline)
			description_add_gap(description);
		function_describe(heap, question->owner, NO_POSITION, description);
	} else if (is_found && code.kind >= baseline) {
		/* Nothing in the question tells this code from a later one at its address. */
		description_add_gap(description);
	} else if (!is_found && question->kind == V8_STUB && !question->owner) {
		/* It is another compiler's code, whose frame pointer may skip callers. */
		description_add(description, "[jit]", "", 0);
		description_add_gap(description);
	} else if (is_found || question->kind == V8_STUB) {
		description_add(description,
				is_found && code.kind == REGEXP_KIND_BEFORE_MARKERS ? "<regexp>"
										    : "<stub>",
				"", 0);
	}
	return description->frame_count;
}
