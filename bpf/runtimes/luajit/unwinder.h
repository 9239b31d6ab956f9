/*
 * LuaJIT's program. The interpreter is written in assembly, and has one native frame for each time
 * that C code entered it. Compiled traces run on top of that frame. Each such frame points at its
 * Lua thread, and this puts that thread's frames in its place.
 */
#pragma once

#include "bpf/runtimes/luajit/frames.h"
#include "bpf/unwind/runtime_kinds.h"

#define LUAJIT_FRAME_SIZE (UNWIND_ARM64 ? LUAJIT_ARM64_FRAME_SIZE : LUAJIT_X86_FRAME_SIZE)
#define LUAJIT_SAVED_THREAD 16
#define LUAJIT_SAVED_INSTRUCTION (UNWIND_ARM64 ? 8 : 24)
#define LUAJIT_SAVED_OUTER_FRAME (UNWIND_ARM64 ? 0 : 32)
#define LUAJIT_SAVED_RESULT_COUNT (UNWIND_ARM64 ? 40 : 8)
/* A trace's spilled values, and all registers as a trace's exit saves them. */
#define LUAJIT_MAX_EXTRA_WORDS 256

#define LUAJIT_GLOBAL_STATE 184
#define LUAJIT_GLOBAL_THREAD 368
#define LUAJIT_GLOBAL_TRACE_BASE 376
#define LUAJIT_INTERPRETING 0xffffffff

#define LUAJIT_BASE_REGISTER (UNWIND_ARM64 ? DWARF_ARM64_X19 : 1)
#define LUAJIT_INSTRUCTION_REGISTER (UNWIND_ARM64 ? 21 : DWARF_X86_RBX)

/* A thread points back at its innermost native frame, and that at the next. */
LOOP_STEP(luajit_find_native_frame)
{
	struct luajit_reader *reader = luajit_reader();
	struct walk *walk = this_walk();

	if (!reader || !walk)
		return 1;

	__u64 frame = walk->registers.value[REGISTER_SP] + 8ULL * step;
	__u64 thread = stack_word(walk, frame + LUAJIT_SAVED_THREAD);

	if (frame != reader->outer_native_frame || thread != reader->thread_address) {
		if (thread < SMALLEST_PAGE || thread % 8 || thread >> 47 ||
		    (read_user_word(thread + offsetof(struct luajit_thread, native_frame)) &
		     ~3ULL) != frame ||
		    read_user(&reader->thread, sizeof(reader->thread), (void *)thread) ||
		    reader->thread.type != LUAJIT_THREAD_TYPE)
			return 0;
		/* A thread that has resumed another has stored its base. */
		reader->base = reader->thread_address ? reader->thread.base : 0;
		reader->thread_address = thread;
	}
	reader->native_frame = frame;
	return 1;
}

static __always_inline __u64 luajit_register(const struct walk *walk, __u32 number)
{
	return walk->registers.known >> number & 1 ? walk->registers.value[number] : 0;
}

static __always_inline __u64 luajit_trace_base(const struct luajit_reader *reader)
{
	__u64 globals = reader->thread.globals;

	return read_user_word(globals + LUAJIT_GLOBAL_THREAD) == reader->thread_address
		       ? read_user_word(globals + LUAJIT_GLOBAL_TRACE_BASE)
		       : 0;
}

/*
 * The interpreter has the innermost frame's base in a register, moves it to another for some calls,
 * and stores it for the rest. The right one has the function that the current instruction is in.
 */
__noinline __u64 luajit_find_base(void)
{
	struct luajit_reader *reader = luajit_reader();
	struct walk *walk = this_walk();

	if (!reader || !walk)
		return 0;

	__u64 instruction = luajit_register(walk, LUAJIT_INSTRUCTION_REGISTER);
	__u64 base = luajit_trace_base(reader);

	if (base) {
		reader->instruction = 0;
		return base;
	}
	reader->instruction = instruction ?: reader->instruction;
	base = luajit_register(walk, LUAJIT_BASE_REGISTER);
	if (luajit_open_frame(base) && (!instruction || luajit_is_at(reader, instruction)))
		return base;
	base = UNWIND_ARM64 ? 0 : luajit_register(walk, REGISTER_FP);
	if (luajit_open_frame(base) && luajit_is_at(reader, instruction))
		return base;
	base = reader->thread.base;
	return luajit_open_frame(base) &&
			       (luajit_is_at(reader, instruction) ||
				read_user_int(reader->thread.globals + LUAJIT_GLOBAL_STATE) !=
					LUAJIT_INTERPRETING)
		       ? base
		       : 0;
}

static __always_inline void luajit_leave(struct walk *walk, __u64 native_frame)
{
	__u64 end = native_frame + LUAJIT_FRAME_SIZE;

	return_to(walk, stack_word(walk, end - 8), end, stack_word(walk, end - 16));
	walk->registers.value[REGISTER_AUX] = stack_word(walk, end - 24);
	walk->registers.known |= 1U << REGISTER_AUX;
}

static __always_inline enum stack_end luajit_add_call(struct luajit_reader *reader,
						      struct walk *walk)
{
	__u64 frame = reader->native_frame;

	reader->outer_native_frame = stack_word(walk, frame + LUAJIT_SAVED_OUTER_FRAME) & ~3ULL;
	/*
	 * LuaJIT also enters its interpreter only to catch errors, as in its parser and
	 * compiler.
	 */
	if ((__s32)stack_word(walk, frame + LUAJIT_SAVED_RESULT_COUNT) >= 0) {
		reader->instruction = stack_word(walk, frame + LUAJIT_SAVED_INSTRUCTION);
		reader->base = reader->base ?: luajit_find_base();
		reader->has_left_call = false;
		LOOP(2 * MAX_USER_FRAMES, 2 * MAX_USER_FRAMES, luajit_next_frame, NULL);
		if (!reader->has_left_call) {
			walk->interpreted_cut = true;
			reader->base = reader->outer_native_frame = 0;
			if (!add_frame(walk, OBJECT_GAP, 0))
				return STACK_TOO_DEEP;
		}
	}
	luajit_leave(walk, frame);
	return STACK_GOES_ON;
}

__noinline enum stack_end luajit_step(void)
{
	struct luajit_reader *reader = luajit_reader();
	struct walk *walk = this_walk();

	if (!reader || !walk)
		return STACK_JIT;

	__u64 sp = walk->registers.value[REGISTER_SP];
	__u64 address = walk->registers.pc - !walk->registers.interrupted;
	bool is_trace = walk->code.is_jit;

	reader->native_frame = 0;
	LOOP(LUAJIT_MAX_EXTRA_WORDS, LUAJIT_MAX_EXTRA_WORDS, luajit_find_native_frame, NULL);

	bool is_tracing = reader->native_frame && luajit_trace_base(reader);

	if (is_trace && !is_tracing)
		return STACK_NOT_ITS_CODE;
	/* While the interpreter makes its frame or takes it down, the one found is an outer one. */
	if (is_tracing || (reader->native_frame &&
			   (!walk->registers.interrupted || reader->native_frame - sp <= 8)))
		return luajit_add_call(reader, walk);
	walk->interpreted_cut = true;
	if (!add_frame(walk, walk->code.object, address - walk->code.base))
		return STACK_TOO_DEEP;
	if (walk->registers.interrupted)
		return STACK_INTERPRETER;
	luajit_leave(walk, sp);
	return STACK_GOES_ON;
}

/* The frames are added as the walk comes to them. */
static __always_inline bool luajit_list(struct walk *walk, const void *data, __u64 address)
{
	struct luajit_reader *reader = luajit_reader();

	if (reader) {
		reader->process = process_key(typed_task());
		reader->thread_address = reader->outer_native_frame = 0;
	}
	return true;
}

INTERPRETING_RUNTIME(luajit)
