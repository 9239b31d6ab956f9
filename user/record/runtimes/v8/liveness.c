#include "record/runtimes/v8/liveness.h"

/* Objects lie in chunks of this alignment, whose header leads to their Heap. */
#define CHUNK_SIZE (256U << 10)
#define SEARCHED_HEADER_WORDS 12
/* A Heap is a part of its Isolate, and points back at it. An Isolate begins with its roots. */
#define SEARCHED_HEAP_WORDS 64
#define MIN_HEAP_OFFSET (16U << 10)
#define MAX_HEAP_OFFSET (128U << 10)
#define SEARCHED_ROOTS 2048
#define SEARCHED_SCRIPTS 16

#define LIST_LENGTH 16
#define LIST_DATA 24
#define MAX_LIST_SIZE (32U << 20)

static bool lists_scripts(const struct heap *heap, uint64_t list)
{
	if (!heap_is(heap, list, heap->layout->types.weak_list))
		return false;
	for (int64_t i = 0; i < MIN(heap_smi(heap, list, LIST_LENGTH), SEARCHED_SCRIPTS); i++)
		if (heap_is(heap,
			    heap_field(heap, list, LIST_DATA + 8 * i) & ~(uint64_t)V8_WEAK_BIT,
			    heap->layout->types.script))
			return true;
	return false;
}

/* Returns the address of the root that holds the list of scripts, or 0 if this is no Heap. */
static uint64_t search_roots(const struct heap *heap, uint64_t candidate)
{
	for (uint64_t i = 0; i < SEARCHED_HEAP_WORDS; i++) {
		uint64_t isolate = heap_member(heap, candidate, i), offset = candidate - isolate;

		if (!isolate || offset < MIN_HEAP_OFFSET || offset > MAX_HEAP_OFFSET)
			continue;
		for (uint64_t root = 0; root < SEARCHED_ROOTS; root++)
			if (lists_scripts(heap, heap_member(heap, isolate, root)))
				return isolate + 8 * root;
	}
	return 0;
}

static uint64_t recall_root(const struct heap *heap, uint64_t candidate)
{
	const u32_vec *known = inquiry_recall(heap->inquiry, candidate);

	return known ? candidate - known->at[0] : 0;
}

static uint64_t learn_root(const struct heap *heap, uint64_t candidate)
{
	uint64_t root = search_roots(heap, candidate);
	u32_vec offset = {};

	if (root && !recall_root(heap, candidate)) {
		vec_push(&offset, candidate - root);
		inquiry_remember(heap->inquiry, candidate, offset);
	}
	return root;
}

static uint64_t find_script_list(const struct heap *heap, uint64_t script)
{
	uint64_t header = script & -(uint64_t)CHUNK_SIZE, root = 0;

	/* From V8 12.4, most of a chunk's header is elsewhere. */
	if (heap->layout->has_chunk_metadata)
		header = heap_member(heap, header, 1);
	for (uint64_t i = 0; i < SEARCHED_HEADER_WORDS && !root; i++)
		root = recall_root(heap, heap_member(heap, header, i));
	for (uint64_t i = 0; i < SEARCHED_HEADER_WORDS && !root; i++)
		root = learn_root(heap, heap_member(heap, header, i));
	return heap_member(heap, root, 0);
}

static bool script_lives(const struct heap *heap, uint64_t script)
{
	uint64_t list = find_script_list(heap, script), weak = script | V8_WEAK_BIT;

	if (!heap_is(heap, list, heap->layout->types.weak_list))
		return false;

	uint64_t length = (uint32_t)heap_smi(heap, list, LIST_LENGTH);
	u32_vec *last_found = inquiry_recall(heap->inquiry, script)
				      ?: inquiry_remember(heap->inquiry, script, (u32_vec){});
	uint32_t *number = vec_grow_to(last_found, 0);
	autobuf struct buf items = {};

	if (*number < length && heap_field(heap, list, LIST_DATA + 8ULL * *number) == weak)
		return true;
	memory_append(heap->memory, list - V8_TAG + LIST_DATA, 8 * length, MAX_LIST_SIZE, &items);
	for (*number = items.len / 8; (*number)--;)
		if (((const uint64_t *)items.at)[*number] == weak)
			return true;
	return false;
}

bool function_lives(const struct heap *heap, uint64_t shared, uint32_t literal_id, uint64_t script)
{
	uint64_t functions = heap_field(heap, script, heap->layout->script_functions);

	return heap_element(heap, functions, literal_id) == shared && script_lives(heap, script);
}
