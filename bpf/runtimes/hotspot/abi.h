/* The types that HotSpot's BPF program and the recorder both use. */
#pragma once

#include "bpf/abi/places.h"

#define HOTSPOT_HEAPS 3
#define HOTSPOT_ENTRIES 12
#define HOTSPOT_HEADER_SIZE 512
#define HOTSPOT_COUNT_WORDS 8
#define HOTSPOT_PC_DESC_SIZE 16
#define HOTSPOT_FREE_SEGMENT 0xff

/* An offset from the start of the code cache, and a size. */
struct hotspot_range {
	__u32 start, size;
};

/* One part of the code cache. Its map has a byte for each segment, which leads back to a blob. */
struct hotspot_heap {
	struct hotspot_range range;
	__u64 segment_map;
	__u64 counts; /* the address of words that change when a method is added or freed, or 0 */
};

/* Where one JVM keeps things, and offsets into its structures. 0 means that it lacks a field. */
struct hotspot_vm {
	struct hotspot_heap heaps[HOTSPOT_HEAPS];
	__u64 collections; /* the address of the number of garbage collections */
	__u64 symbol_mask; /* of the bits in a Symbol's first word that never change */

	__u32 call_stub_return; /* where Java code returns to the native code that called it */
	struct hotspot_range interpreter, exception_handling, returns;
	/* A method has no frame yet in the interpreter's entries, except in these parts of them. */
	struct hotspot_range entries;
	struct {
		__u16 start, size;
	} framed[HOTSPOT_ENTRIES];

	__u16 block_size, block_used, nmethod_size;
	__u16 blob_name, blob_size, blob_header_size, blob_frame_size, blob_frame_complete;
	__u16 blob_code, nmethod_method, nmethod_id, nmethod_stubs, nmethod_original_pc;
	__u16 nmethod_deopt_handlers[2], nmethod_immutable_data, nmethod_pcs, nmethod_pcs_end;
	__u16 method_const, const_pool, const_code_size, const_name, const_size;
	__u16 pool_holder, pool_size, class_name;
	/* An interpreted frame has these so many words below its frame pointer. */
	__u8 bytecode_slot, mirror_slot;
	__u8 segment_shift, sender_register;
	/* Each of these fields is an address in some releases, and else an offset in the blob. */
	__u8 code_is_address, handlers_are_addresses;
};

_Static_assert(sizeof(struct hotspot_vm) <= 8ULL * PROCESS_DATA_WORDS, "it is the process's data");

enum hotspot_place {
	HOTSPOT_INTERPRETED,
	HOTSPOT_STUB,
	/* In a compiled method: */
	HOTSPOT_AT_CALL,  /* at the offset, which is a return address */
	HOTSPOT_BEFORE,	  /* somewhere before the offset, and after the PcDesc before that */
	HOTSPOT_NO_FRAME, /* in its prologue or epilogue */
};

/* The memory of unloaded methods is used again, so each question also says what BPF found there. */
struct hotspot_question {
	__u64 kind;
	union {
		struct {
			__u64 method;
			__u64 class_name, name; /* from hotspot_symbol_check() */
			__u64 position;		/* in the ConstMethod, or 0 */
		} interpreted;
		struct {
			__u64 blob, id, method, offset;
		} compiled;
		struct {
			__u64 name, entry;
		} stub;
	};
};

_Static_assert(sizeof(struct hotspot_question) <= 8ULL * QUESTION_WORDS,
	       "it is a place's question");

/* A Symbol's first word has a random hash. `word` is that, with the mask applied. */
static inline __u64 hotspot_symbol_check(__u64 symbol, __u64 word)
{
	return symbol + word * 0x9e3779b97f4a7c15;
}
