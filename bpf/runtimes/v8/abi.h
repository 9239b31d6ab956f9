/* The types that V8's BPF program and the recorder both use. */
#pragma once

#include "bpf/abi/places.h"

/* What the `cfa_offset` of a rule of kind UNWIND_JIT_FRAME says of a built-in, if it is not 0. */
#define V8_FRAME_IS_MADE 16
#define V8_CALLS_WITHOUT_FRAME 1
/* No other code in a V8 binary goes on for this long without CFI. */
#define V8_MIN_BUILTINS_SIZE (256U << 10)

/* A pointer to an object has its low bit set. A small integer is in the upper half of a word. */
#define V8_TAG 1
#define V8_SMI_SHIFT 32
/* A SharedFunctionInfo begins with its bytecodes or baseline code, or a built-in's number. */
#define V8_SHARED_DATA 8

/* Where one process keeps things, and offsets into V8's objects. */
struct v8_vm {
	/* The range without CFI that ends with the built-ins. An isolate may run a copy. */
	__u64 builtins_end, builtins_room;
	__u64 bytecode_sizes; /* BPF fills this address in, from the index of the binary */
	__u16 function_shared, shared_script, shared_literal_id, script_id;
	/* What a frame of that type has in place of a context, or 0. */
	__u16 wasm_marker, regexp_marker;
};

_Static_assert(sizeof(struct v8_vm) <= 8ULL * PROCESS_DATA_WORDS, "it is the process's data");

enum v8_place {
	V8_INTERPRETED,
	/* The frame has called a built-in whose return address is lost. It may be interpreted. */
	V8_UNPLACED,
	V8_COMPILED,
	V8_FRAMELESS, /* in a prologue or epilogue */
	V8_WASM,
	V8_REGEXP,
	V8_STUB,
};

/* The collector moves objects, so each question also says what BPF found at their addresses. */
struct v8_question {
	__u32 kind, is_return_address;
	__u64 owner;	/* a SharedFunctionInfo, a WebAssembly instance, or a stub's marker */
	__u64 identity; /* of the first */
	union {
		struct {
			__u64 bytecodes, offset;
		};
		struct {
			__u64 pc, code; /* and the word at the pc */
		};
	};
	__u64 bytecode_sizes;
};

_Static_assert(sizeof(struct v8_question) == 8ULL * QUESTION_WORDS, "it is a place's question");

/* A script has a number in its isolate, and a function has one in its script. */
static inline __u64 v8_identity(__u64 script_id, __u32 literal_id)
{
	return script_id >> V8_SMI_SHIFT << V8_SMI_SHIFT | literal_id;
}
