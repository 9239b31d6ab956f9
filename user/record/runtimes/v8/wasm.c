/*
 * The code of a WebAssembly module belongs to a NativeModule, a C++ object of which V8 exports no
 * offset. But each of its WasmCodes begins with pointers to the module and to its instructions. So
 * the containers that hold them can be recognized, and what is found in them proves itself.
 */
#include "record/runtimes/v8/wasm.h"

#include <xxhash.h>

#include "record/runtimes/v8/positions.h"

#define SEARCHED_FIELDS 48
#define SEARCHED_MEMBERS 128
#define SEARCHED_HOLDER_MEMBERS 8
#define FOREIGN_ADDRESS 8
#define MAX_TREE_DEPTH 64
#define MAX_NEW_CODES 65536
#define MAX_TABLE_SIZE (4U << 20)
#define MAX_FUNCTIONS 1000000
#define MAX_NAME_SIZE 65536
#define MODULE_MAGIC 0x16d736100
#define FUNCTION_NAMES 1

/* The words of a node in libstdc++'s std::map. */
enum {
	NODE_LEFT = 2,
	NODE_RIGHT,
	NODE_KEY,
	NODE_VALUE
};

struct module {
	const struct heap *heap;
	uint64_t address;
};

static uint64_t field_of_type(const struct heap *heap, uint64_t object, uint16_t type)
{
	for (uint64_t i = 1; i < SEARCHED_FIELDS; i++)
		if (heap_is(heap, heap_member(heap, object - V8_TAG, i), type))
			return heap_member(heap, object - V8_TAG, i);
	return 0;
}

static bool holds_pc(const struct module *module, uint64_t code, uint64_t pc)
{
	const struct heap *heap = module->heap;

	return heap_member(heap, code, 0) == module->address &&
	       pc - heap_member(heap, code, 1) <
		       memory_uint(heap->memory, code + heap->layout->wasm.size, 4);
}

static uint64_t search_tree(const struct module *module, uint64_t node, uint64_t pc)
{
	const struct heap *heap = module->heap;

	for (int depth = 0; depth < MAX_TREE_DEPTH; depth++) {
		uint64_t code = heap_member(heap, node, NODE_VALUE),
			 start = heap_member(heap, node, NODE_KEY);

		if (heap_member(heap, code, 0) != module->address ||
		    heap_member(heap, code, 1) != start)
			break;
		if (holds_pc(module, code, pc))
			return code;
		node = heap_member(heap, node, pc < start ? NODE_LEFT : NODE_RIGHT);
	}
	return 0;
}

static uint64_t search_vector(const struct module *module, uint64_t first, uint64_t end,
			      uint64_t pc)
{
	for (uint64_t i = 0; end - first <= 8ULL * MAX_NEW_CODES && i < (end - first) / 8; i++) {
		uint64_t code = heap_member(module->heap, first, i);

		if (heap_member(module->heap, code, 0) != module->address)
			break;
		if (holds_pc(module, code, pc))
			return code;
	}
	return 0;
}

/* New code waits in a vector until V8 next looks an address up, and then moves into a tree. */
static uint64_t find_code(const struct module *module, uint64_t pc)
{
	const struct heap *heap = module->heap;
	uint64_t code = 0;

	for (uint64_t i = 0; i < SEARCHED_MEMBERS && !code; i++)
		code = search_tree(module, heap_member(heap, module->address, i), pc);
	for (uint64_t i = 0; i < SEARCHED_MEMBERS && !code; i++)
		code = search_vector(module, heap_member(heap, module->address, i),
				     heap_member(heap, module->address, i + 1), pc);
	return code;
}

/* Returns the address of the module's own bytes, and sets their size. */
static uint64_t find_wire_bytes(const struct module *module, uint64_t *size)
{
	for (uint64_t i = 0; i < SEARCHED_MEMBERS; i++) {
		uint64_t vector = heap_member(module->heap, module->address, i);

		if (heap_member(module->heap, heap_member(module->heap, vector, 0), 0) ==
		    MODULE_MAGIC) {
			*size = heap_member(module->heap, vector, 1);
			return heap_member(module->heap, vector, 0);
		}
	}
	return 0;
}

static uint32_t take_number(struct target_memory *memory, uint64_t *at)
{
	uint32_t value = 0;

	for (unsigned shift = 0, byte = 0x80; shift < 32 && (byte & 0x80); shift += 7) {
		byte = memory_uint(memory, (*at)++, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

/* Returns the address of the list of function names, or 0. */
static uint64_t find_names(struct target_memory *memory, uint64_t start, uint64_t size)
{
	bool is_in_names = false;

	/* The parts of the section "name" are laid out as sections are. */
	for (uint64_t at = start + 8; at - start < size && !memory->failed;) {
		uint32_t id = memory_uint(memory, at++, 1), length = take_number(memory, &at);

		if (is_in_names && id >= FUNCTION_NAMES)
			return id == FUNCTION_NAMES ? at : 0;
		if (!is_in_names && !id && length >= 5 &&
		    memory_uint(memory, at, 5) == 0x656d616e04) {
			is_in_names = true;
			size = at + length - start;
			length = 5;
		}
		at += length;
	}
	return 0;
}

/* Lists, by function, how far after `names` its entry lies. */
static u32_vec index_names(struct target_memory *memory, uint64_t names)
{
	uint64_t at = names;
	u32_vec entries = {};

	for (uint32_t left = take_number(memory, &at); left && !memory->failed; left--) {
		uint32_t entry = at - names, function = take_number(memory, &at);

		if (function < MAX_FUNCTIONS)
			*vec_grow_to(&entries, function) = entry;

		uint32_t length = take_number(memory, &at);

		at += length;
	}
	return entries;
}

static void describe_function(const struct module *module, uint32_t function,
			      struct description *description)
{
	const struct inquiry *inquiry = module->heap->inquiry;
	struct target_memory *memory = inquiry->memory;
	uint64_t size = 0, bytes = find_wire_bytes(module, &size);
	uint64_t names = find_names(memory, bytes, size);
	uint64_t key = XXH3_64bits((uint64_t[]){ module->address, names, size }, 24);
	const u32_vec *entries =
		names ? inquiry_recall(inquiry, key)
				?: inquiry_remember(inquiry, key, index_names(memory, names))
		      : NULL;
	autobuf struct buf name = {};

	if (entries && function < entries->len && entries->at[function]) {
		uint64_t at = names + entries->at[function];

		memory->failed |= take_number(memory, &at) != function;

		uint32_t length = take_number(memory, &at);

		memory_append(memory, at, length, MAX_NAME_SIZE, &name);
	}
	if (!name.len)
		buf_printf(&name, "wasm-function[%u]", function);
	description_add(description, name.at, "", 0);
}

static void describe_inlined(const struct module *module, uint64_t code, uint64_t pc,
			     struct description *description)
{
	const struct v8_wasm_layout *layout = &module->heap->layout->wasm;
	struct target_memory *memory = module->heap->memory;
	uint64_t calls_size =
		layout->inlining_size ? memory_uint(memory, code + layout->inlining_size, 4) : 0;
	uint64_t table_size = memory_uint(memory, code + layout->size + 8, 4);
	/* Its tables lie one after another: of traps, relocations, positions and inlined calls. */
	uint64_t table = memory_word(memory, code + layout->size - 8) +
			 memory_uint(memory, code + layout->protected_size, 4) +
			 memory_uint(memory, code + layout->size + 4, 4);
	autobuf struct buf bytes = {};

	if (!calls_size ||
	    !memory_append(memory, table, table_size + calls_size, MAX_TABLE_SIZE, &bytes))
		return;

	struct source_position position = position_find(
		cursor_over(bytes.at, table_size), module->heap->layout->position_flag_bits,
		(int64_t)(pc - memory_word(memory, code + 8)));

	while (position.inlined != NOT_INLINED && description->frame_count < MAX_PLACE_FRAMES) {
		struct cursor call =
			cursor_from(cursor_over(bytes.at + table_size, calls_size),
				    (uint64_t)position.inlined * layout->inlining_entry_size);

		describe_function(module, cursor_uint(&call, 4), description);
		cursor_take(&call, layout->inlining_entry_size - 12);
		position = position_unpack(cursor_uint(&call, 8));
		memory->failed |= call.failed;
	}
}

bool describe_wasm(const struct heap *heap, const struct v8_question *question,
		   struct description *description)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t pc = question->pc - question->is_return_address;
	/* From V8 12 a frame has the instance's trusted data, which leads to the instance. */
	uint64_t instance = heap_is(heap, question->owner, layout->types.wasm_instance)
				    ? question->owner
				    : field_of_type(heap, question->owner, layout->types.wasm_instance)
					      ?: question->owner;
	uint64_t script =
		field_of_type(heap, field_of_type(heap, instance, layout->types.wasm_module),
			      layout->types.script);

	if (!script || memory_peek(heap->memory, question->pc, 8) != question->code)
		return false;

	uint64_t holder = heap_field(heap, heap_field(heap, script, layout->wasm.script_module),
				     FOREIGN_ADDRESS);

	for (uint64_t i = 0; i < SEARCHED_HOLDER_MEMBERS; i++) {
		struct module module = { heap, heap_member(heap, heap_member(heap, holder, i), 0) };
		uint64_t code = heap_member(heap, module.address, 0) ? find_code(&module, pc) : 0;

		if (!code)
			continue;

		int32_t function = memory_int(heap->memory, code + layout->wasm.protected_size + 4);

		/* A jump table belongs to no function, and runs in its caller's frame. */
		if (function < 0) {
			description_add_gap(description);
			return true;
		}
		/* Only calls and traps have positions. */
		if (question->is_return_address)
			describe_inlined(&module, code, pc, description);
		describe_function(&module, function, description);
		return true;
	}
	return false;
}
