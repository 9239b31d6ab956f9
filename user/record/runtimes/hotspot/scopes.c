/*
 * A compiled method has a sorted array of PcDescs. Each leads from an offset in its code to a
 * scope: a method, a bytecode index, and the scope that it was inlined into.
 *
 * By default only calls and safepoint polls have one, and the code between two of them may come
 * from any inlined method. Most profilers take the next PcDesc, and so blame whatever is called
 * next. Here such code gets only the methods that both neighbours share. The exception is code
 * beside a poll, which lies in the loop that the poll belongs to.
 */
#include "record/runtimes/hotspot/scopes.h"

#include "record/runtimes/hotspot/methods.h"

#define MAX_SCOPE_DEPTH 256
#define MAX_SCOPE_SIZE 15
#define MAX_PC_DESCS (1U << 20)
/* The array begins with one that is none, and ends with one or two. */
#define FALSE_PC_DESCS 3

struct compiled {
	struct target_memory *memory;
	const struct hotspot_layout *layout;
	uint64_t blob, code, pcs, scopes, metadata;
	uint32_t pc_count;
};

struct scope {
	uint64_t method;
	int32_t bytecode;
};

/* Innermost first. */
struct chain {
	struct scope scopes[MAX_SCOPE_DEPTH];
	size_t depth;
};

static uint32_t field(const struct compiled *compiled, uint16_t offset)
{
	return memory_uint(compiled->memory, compiled->blob + offset, 4);
}

static uint64_t pointer(const struct compiled *compiled, uint16_t offset)
{
	return memory_word(compiled->memory, compiled->blob + offset);
}

static uint64_t find_metadata(const struct compiled *compiled)
{
	const struct hotspot_layout *layout = compiled->layout;

	if (layout->blob_mutable_data)
		return pointer(compiled, layout->blob_mutable_data) +
		       field(compiled, layout->blob_relocation_size);
	if (layout->vm.nmethod_immutable_data)
		return compiled->blob + field(compiled, layout->blob_data) +
		       (uint16_t)field(compiled, layout->nmethod_metadata);
	return compiled->blob + field(compiled, layout->nmethod_metadata);
}

static void locate(struct compiled *compiled)
{
	const struct hotspot_layout *layout = compiled->layout;
	const struct hotspot_vm *vm = &layout->vm;
	uint64_t data = vm->nmethod_immutable_data ? pointer(compiled, vm->nmethod_immutable_data)
						   : compiled->blob;
	uint32_t pcs = field(compiled, vm->nmethod_pcs);

	compiled->code = vm->code_is_address ? pointer(compiled, vm->blob_code)
					     : compiled->blob + field(compiled, vm->blob_code);
	compiled->pcs = data + pcs;
	compiled->pc_count = (field(compiled, vm->nmethod_pcs_end) - pcs) / HOTSPOT_PC_DESC_SIZE;
	compiled->scopes = layout->nmethod_scopes_address
				   ? pointer(compiled, layout->nmethod_scopes_address)
				   : data + field(compiled, layout->nmethod_scopes);
	compiled->metadata = find_metadata(compiled);
}

static int32_t pc_desc_field(const struct compiled *compiled, uint32_t number, uint16_t offset)
{
	return memory_int(compiled->memory,
			  compiled->pcs + (uint64_t)number * HOTSPOT_PC_DESC_SIZE + offset);
}

/* Returns the number of the first PcDesc at or after the offset. */
static uint32_t search(const struct compiled *compiled, int64_t offset)
{
	uint32_t low = 0, high = compiled->pc_count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (pc_desc_field(compiled, middle, 0) < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Leaves the chain empty if there is no such PcDesc, or it has no scope. */
static void read_chain(const struct compiled *compiled, uint32_t number, struct chain *chain)
{
	bool avoids_zero_bytes = compiled->layout->avoids_zero_bytes;
	uint32_t offset = number < compiled->pc_count
				  ? pc_desc_field(compiled, number, compiled->layout->pc_desc_scope)
				  : 0;

	for (chain->depth = 0; offset && chain->depth < MAX_SCOPE_DEPTH; chain->depth++) {
		uint8_t bytes[MAX_SCOPE_SIZE];
		struct cursor stream = cursor_over(bytes, sizeof(bytes));
		struct scope *scope = &chain->scopes[chain->depth];

		memory_read(compiled->memory, compiled->scopes + offset, bytes, sizeof(bytes));
		offset = take_compressed(&stream, avoids_zero_bytes);

		uint64_t index = take_compressed(&stream, avoids_zero_bytes);

		scope->method = memory_word(compiled->memory, compiled->metadata + 8 * (index - 1));
		scope->bytecode = (int32_t)(take_compressed(&stream, avoids_zero_bytes) - 1);
	}
}

/* Each safepoint has a map of its references. Only a JVM that was asked to has more PcDescs. */
static bool describes_all_code(const struct compiled *compiled)
{
	uint64_t maps = pointer(compiled, compiled->layout->blob_oop_maps);
	uint64_t safepoints =
		maps ? memory_uint(compiled->memory, maps + compiled->layout->oop_map_count, 4) : 0;

	return compiled->pc_count > safepoints + safepoints / 4 + FALSE_PC_DESCS;
}

static bool is_poll(const struct compiled *compiled, uint32_t number)
{
	uint64_t pc = compiled->code + pc_desc_field(compiled, number, 0);
	uint32_t code = memory_uint(compiled->memory, pc, 4);

#ifdef __aarch64__
	return (code & 0xfffffc1f) == 0xb940001f; /* ldr wzr, [xN] */
#else
	/* test [rN], eax */
	code >>= (code & 0xfe) == 0x40 ? 8 : 0;
	return (code & 0xb8ff) == 0x85;
#endif
}

/* Cuts `chain` down to the calls that both are in. */
static void keep_shared(struct chain *chain, const struct chain *other)
{
	size_t shared = 0;

	while (shared < chain->depth && shared < other->depth) {
		const struct scope *own = &chain->scopes[chain->depth - 1 - shared];
		const struct scope *others = &other->scopes[other->depth - 1 - shared];

		if (own->method != others->method)
			break;
		shared++;
		if (own->bytecode != others->bytecode)
			break;
	}
	memmove(chain->scopes, chain->scopes + chain->depth - shared,
		shared * sizeof(struct scope));
	chain->depth = shared;
}

static void choose_chain(const struct compiled *compiled, const struct hotspot_question *question,
			 struct chain *chain)
{
	int64_t offset = (int32_t)question->compiled.offset;
	uint32_t next = search(compiled, offset);
	struct chain earlier;

	read_chain(compiled, next, chain);
	if (chain->depth &&
	    ((question->kind == HOTSPOT_AT_CALL && pc_desc_field(compiled, next, 0) == offset) ||
	     describes_all_code(compiled) || is_poll(compiled, next)))
		return;
	read_chain(compiled, next - 1, &earlier);
	if (earlier.depth && is_poll(compiled, next - 1))
		*chain = earlier;
	else if (earlier.depth)
		keep_shared(chain, &earlier);
	else if (chain->depth)
		*chain = (struct chain){ { chain->scopes[chain->depth - 1] }, 1 };
}

bool compiled_method_lives(struct target_memory *memory, const struct hotspot_layout *layout,
			   const struct hotspot_question *question)
{
	const struct hotspot_vm *vm = &layout->vm;
	struct compiled compiled = { memory, layout, question->compiled.blob };

	return memory_uint(memory, compiled.blob - vm->block_size + vm->block_used, 1) &&
	       field(&compiled, vm->nmethod_id) == question->compiled.id &&
	       pointer(&compiled, vm->nmethod_method) == question->compiled.method;
}

bool compiled_method_describe(struct target_memory *memory, const struct hotspot_layout *layout,
			      const struct hotspot_question *question,
			      struct description *description)
{
	struct compiled compiled = { memory, layout, question->compiled.blob };
	struct chain chain;

	chain.depth = 0;
	locate(&compiled);
	if (compiled.pc_count > MAX_PC_DESCS)
		return false;
	if (question->kind != HOTSPOT_NO_FRAME)
		choose_chain(&compiled, question, &chain);
	if (!chain.depth)
		chain.scopes[chain.depth++] =
			(struct scope){ question->compiled.method, NO_BYTECODE };
	/* After a class was redefined, the two may be different versions of one method. */
	if (method_find(memory, layout, chain.scopes[chain.depth - 1].method).name !=
	    method_find(memory, layout, question->compiled.method).name)
		return false;
	for (size_t i = 0; i < chain.depth; i++)
		method_describe(memory, layout, chain.scopes[i].method, chain.scopes[i].bytecode,
				description);
	return true;
}
