/*
 * Tells what a frame of V8 is. Below the frame pointer comes either a marker of its type, or a
 * context and then the function that runs in it.
 */
#pragma once

#include "bpf/runtimes/v8/abi.h"
#include "bpf/runtimes/v8/instructions.h"
#include "bpf/unwind/places.h"

/* In bytes below the frame pointer. */
#define V8_CONTEXT 8
#define V8_FUNCTION 16
#define V8_BYTECODES 32
#define V8_BYTECODE_OFFSET 40

#define V8_SHARED_SIZE 128
#define V8_MAX_BYTECODES (1 << 24)

struct v8_walk {
	struct v8_vm vm;
	__u64 process;
	__u64 slot; /* for a loop */
	__u8 shared[V8_SHARED_SIZE + 8];
	__u8 code[V8_BEHIND + V8_AHEAD];
};

PER_CPU(struct v8_walk, v8_walk)

static __always_inline struct v8_question *v8_question(void)
{
	struct place_event *event = place_event();

	return event ? (struct v8_question *)event->question : NULL;
}

/* Starts the question about a frame. */
__noinline int v8_ask(__u32 kind)
{
	struct place_event *event = place_event();
	struct v8_walk *v8 = v8_walk();

	if (event && v8)
		*event = (struct place_event){ .process = v8->process, .question = { kind } };
	return 0;
}

/* Puts the function into the question. False if it is none, or is a built-in one. */
__noinline int v8_ask_of_function(__u64 function)
{
	struct v8_question *question = v8_question();
	struct v8_walk *v8 = v8_walk();

	if (!question || !v8 || !(function & V8_TAG))
		return false;

	const struct v8_vm *vm = &v8->vm;
	__u64 shared = read_user_word(function - V8_TAG + vm->function_shared);
	__u64 size = vm->shared_literal_id + 4ULL, script = vm->shared_script;

	OPAQUE(size);
	OPAQUE(script);
	if (!(shared & V8_TAG) || size < 4 || size > V8_SHARED_SIZE || script > V8_SHARED_SIZE ||
	    read_user(v8->shared, size, (void *)(shared - V8_TAG)) ||
	    !(FIELD(__u64, v8->shared, V8_SHARED_DATA) & V8_TAG))
		return false;
	question->owner = shared;
	question->identity = v8_identity(
		read_user_word(FIELD(__u64, v8->shared, script) - V8_TAG + vm->script_id),
		FIELD(__u32, v8->shared, size - 4));
	return true;
}

/* Puts a position in compiled code into the question. */
__noinline int v8_ask_of_code(__u64 pc, __u32 is_return_address)
{
	struct v8_question *question = v8_question();
	struct v8_walk *v8 = v8_walk();

	if (!question || !v8)
		return 0;
	question->is_return_address = is_return_address;
	question->pc = pc;
	question->code = read_user_word(pc);
	question->bytecode_sizes = v8->vm.bytecode_sizes;
	return 0;
}

/* Puts the interpreter's position into the question. It saves that in the frame only for a call. */
static __always_inline void v8_ask_of_bytecode(struct v8_question *question, struct walk *walk,
					       __u64 fp)
{
#if UNWIND_ARM64
	__u64 live_fp = walk->saved.x[DWARF_ARM64_FP], array = walk->saved.x[20];
	__u64 offset = walk->saved.x[19];
#else
	__u64 live_fp = walk->saved.rbp, array = walk->saved.r12, offset = walk->saved.r9;
#endif

	question->bytecodes = stack_word(walk, fp - V8_BYTECODES);
	question->offset =
		live_fp == fp && array == question->bytecodes && offset < V8_MAX_BYTECODES
			? offset
			: stack_word(walk, fp - V8_BYTECODE_OFFSET) >> V8_SMI_SHIFT;
}
