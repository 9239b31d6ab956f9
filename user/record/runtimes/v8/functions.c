#include "record/runtimes/v8/functions.h"

#include <xxhash.h>

#include "base/text.h"
#include "record/runtimes/v8/liveness.h"

#define DEBUG_INFO_SCRIPT 24
/* After a script's name. */
#define SCRIPT_LINE_OFFSET 8
/* Before its number. */
#define SCRIPT_TYPE 16
#define SCRIPT_IS_WASM 3
/* From this many on, a scope keeps the names of its variables in one table. */
#define MAX_LISTED_NAMES 75
/* From V8 12.5 a scope's positions come before its variables, and else after its names. */
#define FIRST_LOCAL_WITHOUT_POSITIONS 4
#define MAX_SOURCE_BYTES (64U << 20)
#define SOURCE_PART_SIZE (64U << 10)
#define SAMPLED_CHARACTERS 128

struct function_facts {
	uint64_t name, inferred_name;
	int32_t start, end;
};

static uint64_t script_of(const struct heap *heap, uint64_t shared)
{
	uint64_t script = heap_follow(heap, shared, heap->layout->vm.shared_script);

	return heap_is(heap, script, heap->layout->types.debug_info)
		       ? heap_follow(heap, script, DEBUG_INFO_SCRIPT)
		       : script;
}

static uint32_t literal_id(const struct heap *heap, uint64_t shared)
{
	return memory_int(heap->memory, shared - V8_TAG + heap->layout->vm.shared_literal_id);
}

uint64_t function_identity(const struct heap *heap, uint64_t shared)
{
	const struct v8_vm *vm = &heap->layout->vm;

	if (!heap_is(heap, shared, heap->layout->types.shared))
		return 0;
	return v8_identity(
		heap_field(heap, heap_field(heap, shared, vm->shared_script), vm->script_id),
		literal_id(heap, shared));
}

static struct function_facts read_facts(const struct heap *heap, uint64_t shared)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t scope = heap_follow(heap, shared, layout->shared_name);

	if (!heap_is(heap, scope, layout->types.scope_info))
		return (struct function_facts){ scope, .end = INT32_MAX };

	uint64_t locals = (uint32_t)heap_smi(heap, scope, 8ULL * layout->scope_local_count);
	uint64_t name =
		8 * (layout->scope_first_local + locals + (locals < MAX_LISTED_NAMES ? locals : 1));
	uint64_t positions = layout->scope_first_local > FIRST_LOCAL_WITHOUT_POSITIONS
				     ? 8ULL * (layout->scope_local_count + 1)
				     : name + 24;

	return (struct function_facts){ heap_follow(heap, scope, name),
					heap_follow(heap, scope, name + 16),
					heap_smi(heap, scope, positions),
					heap_smi(heap, scope, positions + 8) };
}

static void find_line_starts(const struct heap *heap, const struct flat_string *source,
			     u32_vec *starts)
{
	autobuf struct buf part = {};
	uint32_t position = 0, last = 0;

	while (position < source->length && !heap->memory->failed) {
		uint64_t count = MIN(source->length - position, SOURCE_PART_SIZE);

		part.len = 0;
		memory_append(heap->memory, source->address + (uint64_t)position * source->width,
			      count * source->width, SIZE_MAX, &part);
		for (size_t i = 0; i < count; i++, position++) {
			uint32_t character = source->width == 1 ? (uint8_t)part.at[i]
								: ((const uint16_t *)part.at)[i];

			if (character == '\n' && last == '\r')
				vec_last(starts) = position + 1;
			else if (character == '\n' || character == '\r' ||
				 (character | 1) == 0x2029)
				vec_push(starts, position + 1);
			last = character;
		}
	}
}

/* Scripts of different isolates share numbers, so the text's ends are part of the key. */
static uint64_t source_key(const struct heap *heap, uint64_t script,
			   const struct flat_string *source)
{
	size_t size = MIN(source->length, SAMPLED_CHARACTERS) * (size_t)source->width;
	struct {
		uint64_t id, length, address;
		uint16_t ends[2][SAMPLED_CHARACTERS];
	} key = { heap_field(heap, script, heap->layout->vm.script_id), source->length,
		  source->address };

	memory_read(heap->memory, source->address, key.ends[0], size);
	memory_read(heap->memory, source->address + (uint64_t)source->length * source->width - size,
		    key.ends[1], size);
	return XXH3_64bits(&key, sizeof(key));
}

/* Returns 0 if the script's text cannot be read. */
static uint32_t line_at(const struct heap *heap, uint64_t script, uint32_t position)
{
	struct flat_string source;

	if (!heap_flatten(heap, heap_follow(heap, script, heap->layout->script_source), &source) ||
	    (uint64_t)source.length * source.width > MAX_SOURCE_BYTES)
		return 0;

	uint64_t key = source_key(heap, script, &source);
	const u32_vec *starts = inquiry_recall(heap->inquiry, key);

	if (!starts) {
		u32_vec found = {};

		find_line_starts(heap, &source, &found);
		starts = inquiry_remember(heap->inquiry, key, found);
	}

	size_t low = 0, high = starts->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (starts->at[middle] <= position)
			low = middle + 1;
		else
			high = middle;
	}
	return MAX((int64_t)low + 1 +
			   heap_smi(heap, script, heap->layout->script_name + SCRIPT_LINE_OFFSET),
		   0);
}

/* A data URL holds the script itself, which has no place in a profile. */
static const char *tidy_file(const char *name)
{
	if (starts_with(name, "file:///"))
		return name + strlen("file://");
	return !*name || starts_with(name, "data:") ? "<eval>" : name;
}

void function_describe(const struct heap *heap, uint64_t shared, int32_t position,
		       struct description *description)
{
	uint64_t script = script_of(heap, shared);
	bool has_script = heap_is(heap, script, heap->layout->types.script);
	bool is_top_level = has_script && !literal_id(heap, shared);
	struct function_facts facts = is_top_level ? (struct function_facts){ .end = INT32_MAX }
						   : read_facts(heap, shared);
	autobuf struct buf name = {}, file = {};

	heap->memory->failed |= !heap_is(heap, shared, heap->layout->types.shared);
	if (has_script &&
	    heap_smi(heap, script, heap->layout->vm.script_id - SCRIPT_TYPE) == SCRIPT_IS_WASM) {
		description_add(description, "<js-to-wasm>", "", 0);
		return;
	}
	heap->memory->failed |=
		has_script && !function_lives(heap, shared, literal_id(heap, shared), script);
	heap_append_string(heap, facts.name, &name);
	if (!name.len)
		heap_append_string(heap, facts.inferred_name, &name);
	if (!has_script) {
		/* A built-in has `undefined` there. Anything else is left of a dead script. */
		heap->memory->failed |= !heap_is(heap, script, heap->layout->types.oddball);
		description_add(description, name.len ? name.at : "<anonymous>", "", 0);
		return;
	}
	/* Node runs a CommonJS module as a function that spans the whole file. */
	if (!name.len && !facts.start)
		buf_add_text(&name, "<module>");
	if (!name.len)
		buf_printf(&name, "<anonymous at %u>", line_at(heap, script, facts.start));
	heap_append_string(heap, heap_follow(heap, script, heap->layout->script_name), &file);
	description_add(
		description, name.at, tidy_file(file.at),
		line_at(heap, script,
			position >= facts.start && position <= facts.end ? position : facts.start));
}
