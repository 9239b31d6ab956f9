/* HotSpot's code cache: from an address to the blob of code that holds it, and to its callers. */
#pragma once

#include "bpf/runtimes/hotspot/abi.h"
#include "bpf/runtimes/hotspot/instructions.h"
#include "bpf/unwind/places.h"

#define HOTSPOT_MAX_HOPS 128
#define HOTSPOT_MAX_FRAME_SIZE (1 << 20)
/* How many words above its expected place a return address is looked for. */
#define HOTSPOT_SEARCHED_WORDS 128
#define HOTSPOT_RECENT_SETS 64

struct hotspot_blob {
	__u64 start, code, name;
	__u32 size, frame_size, frame_complete;
	/* Only a compiled method has the rest. The offsets are from `start`. */
	__u32 id;
	__u64 method, pcs;
	__u32 pc_count, stubs, original_pc, deopt_handlers[2];
};

struct hotspot_walk {
	struct hotspot_vm vm;
	__u64 process, code_start, code_size;
	/* While this stays the same, no code or class has been freed. */
	__u64 stamp;
	bool has_frame;		 /* a Java frame is in the stack already */
	bool after_java;	 /* the last frame was one, so the stack pointer is exact */
	struct hotspot_blob own; /* of the current frame */
	struct hotspot_blob found;
	struct hotspot_blob last_leaf; /* the method that the last sample interrupted */
	__u64 last_leaf_stamp;
	__u64 slot, map, segment; /* for loops */
	__u16 recent_sets[HOTSPOT_RECENT_SETS];
	__u8 header[HOTSPOT_HEADER_SIZE + 8];
};

PER_CPU(struct hotspot_walk, hotspot_walk)

static __always_inline bool hotspot_in(const struct hotspot_walk *java, struct hotspot_range range,
				       __u64 address)
{
	return address - java->code_start - range.start < range.size;
}

static __always_inline bool hotspot_has_code(const struct hotspot_walk *java, __u64 address)
{
	return address - java->code_start < java->code_size;
}

/* Such a caller's frame is found by the frame pointer alone. */
static __always_inline bool hotspot_needs_no_sp(const struct hotspot_walk *java, __u64 pc)
{
	return hotspot_in(java, java->vm.interpreter, pc) ||
	       pc == java->code_start + java->vm.call_stub_return;
}

static __always_inline struct hotspot_question *hotspot_ask(const struct hotspot_walk *java,
							    enum hotspot_place kind)
{
	struct place_event *event = place_event();

	if (!event)
		return NULL;
	*event = (struct place_event){ .process = java->process, .question = { kind } };
	return (struct hotspot_question *)event->question;
}

static __always_inline __u8 *hotspot_field(struct hotspot_walk *java, __u64 offset)
{
	offset += java->vm.block_size;
	OPAQUE(offset);
	return java->header + offset % HOTSPOT_HEADER_SIZE;
}

#define HOTSPOT_FIELD(type, java, name) (*(type *)hotspot_field(java, (java)->vm.name))

LOOP_STEP(hotspot_hop_back)
{
	struct hotspot_walk *java = hotspot_walk();
	__u8 hop = HOTSPOT_FREE_SEGMENT;

	if (!java)
		return 1;
	if (read_user(&hop, 1, (void *)(java->map + java->segment)) ||
	    hop == HOTSPOT_FREE_SEGMENT || hop > java->segment)
		return 1;
	java->segment -= hop;
	if (!hop)
		java->map = 0;
	return !hop;
}

static __always_inline void hotspot_decode_method(struct hotspot_walk *java)
{
	const struct hotspot_vm *vm = &java->vm;
	struct hotspot_blob *blob = &java->found;
	__u32 pcs = HOTSPOT_FIELD(__u32, java, nmethod_pcs);
	__u32 origin = vm->handlers_are_addresses ? blob->start : 0;

	blob->id = HOTSPOT_FIELD(__u32, java, nmethod_id);
	blob->method = HOTSPOT_FIELD(__u64, java, nmethod_method);
	blob->stubs = HOTSPOT_FIELD(__u32, java, nmethod_stubs);
	blob->original_pc = HOTSPOT_FIELD(__u32, java, nmethod_original_pc);
	blob->deopt_handlers[0] = HOTSPOT_FIELD(__u32, java, nmethod_deopt_handlers[0]) - origin;
	blob->deopt_handlers[1] = HOTSPOT_FIELD(__u32, java, nmethod_deopt_handlers[1]) - origin;
	blob->pc_count = (HOTSPOT_FIELD(__u32, java, nmethod_pcs_end) - pcs) / HOTSPOT_PC_DESC_SIZE;
	blob->pcs = pcs + (vm->nmethod_immutable_data
				   ? HOTSPOT_FIELD(__u64, java, nmethod_immutable_data)
				   : blob->start);
}

/* Sets `found` to the blob whose code holds the address. */
__noinline int hotspot_find_blob(__u64 address)
{
	struct hotspot_walk *java = hotspot_walk();
	__u64 heap_start = 0;

	if (!java)
		return false;

	const struct hotspot_vm *vm = &java->vm;
	struct hotspot_blob *blob = &java->found;

	for (int i = 0; i < HOTSPOT_HEAPS; i++) {
		if (hotspot_in(java, vm->heaps[i].range, address)) {
			heap_start = java->code_start + vm->heaps[i].range.start;
			java->map = vm->heaps[i].segment_map;
		}
	}
	if (!heap_start)
		return false;
	java->segment = (address - heap_start) >> vm->segment_shift;
	LOOP(HOTSPOT_MAX_HOPS, HOTSPOT_MAX_HOPS, hotspot_hop_back, NULL);

	__u64 block = heap_start + (java->segment << vm->segment_shift);
	__u64 size = vm->block_size + vm->nmethod_size;

	OPAQUE(size);
	if (java->map || size > HOTSPOT_HEADER_SIZE ||
	    read_user(java->header, size, (void *)block) ||
	    !java->header[vm->block_used % HOTSPOT_HEADER_SIZE])
		return false;

	__s32 frame_words = HOTSPOT_FIELD(__s32, java, blob_frame_size);

	*blob = (struct hotspot_blob){ .start = block + vm->block_size };
	blob->code = blob->start + (HOTSPOT_FIELD(__u32, java, blob_code) -
				    (vm->code_is_address ? (__u32)blob->start : 0));
	blob->name = HOTSPOT_FIELD(__u64, java, blob_name);
	blob->size = HOTSPOT_FIELD(__u32, java, blob_size);
	blob->frame_size = frame_words > 0 ? 8 * frame_words : 0;
	blob->frame_complete = HOTSPOT_FIELD(__u16, java, blob_frame_complete);
	if (HOTSPOT_FIELD(__u16, java, blob_header_size) == vm->nmethod_size)
		hotspot_decode_method(java);
	return address >= blob->code && address - blob->start <= blob->size &&
	       blob->frame_size < HOTSPOT_MAX_FRAME_SIZE;
}

/* A caller that was deoptimized returns to one of these. */
static __always_inline bool hotspot_is_deopt_handler(const struct hotspot_blob *blob, __u64 pc)
{
	return blob->method && (pc == blob->start + blob->deopt_handlers[0] ||
				pc == blob->start + blob->deopt_handlers[1]);
}

/* The address that the call before a return address goes to, or 0 if it is not a direct one. */
__noinline __u64 hotspot_target_before(__u64 return_address)
{
	__u64 before[2] = {};

	read_user(before, sizeof(before), (void *)(return_address - sizeof(before)));
	return hotspot_call_target(return_address, before);
}

/* Whether the word is the return address of a direct call into the blob `own`. */
__noinline int hotspot_calls_own(__u64 word)
{
	struct hotspot_walk *java = hotspot_walk();

	word &= CODE_ADDRESS_MASK;
	return java && hotspot_has_code(java, word) &&
	       hotspot_target_before(word) - java->own.start < java->own.size;
}

/* Whether Java code can return to that address. */
__noinline int hotspot_is_return(__u64 word)
{
	struct hotspot_walk *java = hotspot_walk();

	word &= CODE_ADDRESS_MASK;
	if (!java || !hotspot_has_code(java, word))
		return false;
	if (hotspot_needs_no_sp(java, word) || follows_call(word))
		return true;
	return hotspot_find_blob(word) &&
	       (!java->found.method || hotspot_is_deopt_handler(&java->found, word));
}

/* Whether the call before a return address can have led to the compiled method `own`. */
__noinline int hotspot_may_call_own(__u64 word)
{
	struct hotspot_walk *java = hotspot_walk();

	word &= CODE_ADDRESS_MASK;
	if (!java)
		return false;
	if (hotspot_needs_no_sp(java, word))
		return true;

	__u64 target = hotspot_target_before(word);

	/* Stubs, adapters and the frameless linkers of method handles jump on to any method. */
	if (!hotspot_find_blob(target))
		return true;
	return !java->found.method || java->found.method == java->own.method ||
	       !java->found.frame_size || target - java->found.start >= java->found.stubs;
}

LOOP_STEP(hotspot_try_slot)
{
	struct hotspot_walk *java = hotspot_walk();
	struct walk *walk = this_walk();

	if (!java || !walk)
		return 1;

	__u64 word = stack_word(walk, java->slot);

	if (hotspot_has_code(java, word & CODE_ADDRESS_MASK) && hotspot_calls_own(word))
		return 1;
	java->slot += 8;
	return 0;
}

/* Returns the first stack slot from `start` up that calls_own(), or 0. */
static __always_inline __u64 hotspot_search_return(struct hotspot_walk *java, __u64 start)
{
	java->slot = start;
	LOOP(HOTSPOT_SEARCHED_WORDS, HOTSPOT_SEARCHED_WORDS, hotspot_try_slot, NULL);
	return java->slot - start < 8ULL * HOTSPOT_SEARCHED_WORDS ? java->slot : 0;
}

/* Leaves a frame that has its return address in that slot, and the caller's frame pointer below. */
static __always_inline enum stack_end hotspot_return_through(struct walk *walk, __u64 slot)
{
	__u64 pc = stack_word(walk, slot);

	return_to(walk, pc, slot + 8, stack_word(walk, slot - 8));
	return pc ? STACK_GOES_ON : STACK_UNREADABLE;
}
