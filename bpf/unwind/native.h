/*
 * The native unwinder. For each frame it finds the mapping of the pc, finds the rule in that file's
 * table, and steps to the caller. It stops where a runtime's program must take over. A stack that
 * cannot be followed to its root says why, and never gets a guessed frame.
 */
#pragma once

#include "bpf/unwind/interpreted.h"
#include "bpf/unwind/interpreter_file.h"
#include "bpf/unwind/places.h"
#include "bpf/unwind/rules.h"

__noinline enum stack_end step_call(void)
{
	struct walk *walk = this_walk();

	return walk ? unwind_call(&walk->memory, &walk->registers, &walk->rule) : STACK_BAD_CFI;
}

__noinline enum stack_end step_signal(void)
{
	struct walk *walk = this_walk();

	return walk ? unwind_signal(&walk->memory, &walk->registers) : STACK_BAD_CFI;
}

/* Applies walk->rule, which assumes that JIT code keeps a frame pointer, and checks the result. */
static __always_inline enum stack_end step_without_table(struct walk *walk)
{
	__u64 sp = walk->registers.value[REGISTER_SP];

	walk->after_jit_frame = true;
	/* A register that holds anything but a frame pointer seldom points up the stack. */
	if (step_call() != STACK_GOES_ON || walk->registers.value[REGISTER_SP] < sp ||
	    walk->registers.value[REGISTER_SP] % 8)
		return STACK_JIT;
	return STACK_GOES_ON;
}

/* In code of no known runtime, a caller is taken to have made a standard frame. */
static __always_inline enum stack_end step_unknown_jit(struct walk *walk)
{
	if (walk->registers.interrupted) {
		walk->runtime = RUNTIME_PERF_MAP;
		return STACK_MEETS_RUNTIME;
	}
	walk->rule = frame_pointer_rule(REGISTER_FP);
	return step_without_table(walk);
}

static __always_inline enum stack_end step_jit(struct walk *walk)
{
	enum runtime_id runtime = runtime_with_code(walk, walk->registers.pc);

	if (runtime && !walk->code.is_jit && runtime != walk->runtime)
		runtime = RUNTIME_NATIVE;
	if (!runtime && walk->code.is_jit)
		runtime = hinted_runtime();
	if (!runtime)
		return step_unknown_jit(walk);
	walk->runtime = runtime;
	return STACK_MEETS_RUNTIME;
}

static __always_inline enum stack_end step(struct walk *walk, __u64 *offset)
{
	walk->after_jit_frame = false;
	walk->role = ROLE_NONE;
	if (walk->code.is_jit)
		return step_jit(walk);
	if (!find_rule(*offset))
		return STACK_NO_TABLE;
	if (walk->role == ROLE_INTERPRETER && !has_listed_frames(walk))
		return STACK_MEETS_RUNTIME;
	switch (walk->rule.kind & UNWIND_KIND_MASK) {
	case UNWIND_REGISTER:
	case UNWIND_MEMORY:
		return step_call();
	case UNWIND_ROOT:
		return STACK_WHOLE;
	case UNWIND_JIT_FRAME:
		return step_jit(walk);
	case UNWIND_OF_RUNTIME:
		return STACK_MEETS_RUNTIME;
	case UNWIND_SIGNAL:
		/* A handler returns to the trampoline's first byte, which no call precedes. */
		*offset = walk->registers.pc - walk->code.base;
		return step_signal();
	case UNWIND_NO_INFO:
		return STACK_NO_CFI;
	default:
		return STACK_BAD_CFI;
	}
}

/* While an interpreter's compiler writes to its code, that is not executable. */
static __always_inline enum stack_end step_outside_code(struct walk *walk)
{
	enum runtime_id runtime = walk->closed_memory ? hinted_runtime() : RUNTIME_NATIVE;

	if (!runtime || !follows_call(walk->registers.pc))
		return walk->after_jit_frame ? STACK_JIT : STACK_BAD_ADDRESS;
	walk->code = (struct code_mapping){ .is_jit = walk->closed_memory };
	walk->runtime = runtime;
	return STACK_MEETS_RUNTIME;
}

/* Adds the frame at the pc and moves to its caller. */
__noinline enum stack_end unwind_frame(void)
{
	struct walk *walk = this_walk();

	if (!walk)
		return STACK_BAD_CFI;

	__u64 address = walk->registers.pc - !walk->registers.interrupted;
	__u64 sp = walk->registers.value[REGISTER_SP];

	if (!walk->after_jit_frame && is_top_of_fiber(&walk->registers))
		return STACK_WHOLE;
	if (address - walk->code.start >= walk->code.size && !find_code(address))
		return step_outside_code(walk);

	__u64 offset = address - walk->code.base;
	enum stack_end end = step(walk, &offset);

	if (end == STACK_MEETS_RUNTIME)
		return end;
	if (walk->role == ROLE_SWITCHES_STACKS) {
		walk->is_in_coroutine = true;
		end = end_at_stack_switcher(walk->interpreted_left < walk->anchored_count ||
						    walk->counted_count,
					    walk->interpreted_left, end);
	}
	if (walk->role == ROLE_INTERPRETER && walk->interpreted_left)
		place_interpreted(sp, walk->registers.value[REGISTER_SP] - 1);
	return add_frame(walk, walk->code.object, offset) ? end : STACK_TOO_DEEP;
}

/*
 * The fast path of unwind_frame(), which serves nearly every caller: one in the same file as its
 * callee, with a cached rule of the plainest kind, whose frame has been copied already. For any
 * other it returns false, and the walk has not moved.
 */
static __always_inline bool unwind_plain_frame(struct walk *walk, struct rule_cache *cache)
{
	struct unwind_registers *registers = &walk->registers;
	__u64 address = registers->pc - 1, offset = address - walk->code.base;
	__u64 tag = rule_tag(walk, offset), slot = rule_slot(tag);
	const struct cached_rule *cached = &cache->entries[slot];

	walk->rule_slots[walk->frame_count % RECENT_RULES] = slot;
	if (cached->tag != tag || address - walk->code.start >= walk->code.size ||
	    !cached->is_plain || registers->interrupted || walk->frame_count >= walk->frame_limit ||
	    !unwind_plain_call(&walk->memory, registers, &cached->rule))
		return false;
	walk->after_jit_frame = false;
	add_frame(walk, walk->code.object, offset);
	return true;
}

/* For JIT code that a runtime has found not to be its own. */
__noinline enum stack_end step_foreign_jit(void)
{
	struct walk *walk = this_walk();

	if (!walk || !find_code(walk->registers.pc - !walk->registers.interrupted))
		return STACK_JIT;

	__u64 address = walk->registers.pc - 1;
	enum stack_end end = step_unknown_jit(walk);

	if (end == STACK_MEETS_RUNTIME)
		return end;
	return add_frame(walk, walk->code.object, address - walk->code.base) ? end : STACK_TOO_DEEP;
}

/* runtime_kinds.h defines these. */
#define DECLARE_MEETING(NAME, name, ...) \
	static __always_inline enum stack_end name##_meet(struct walk *walk);
#define CALL_MEETING(NAME, name, ...) \
	case RUNTIME_##NAME:          \
		return name##_meet(walk);

FOR_EACH_RUNTIME(DECLARE_MEETING)

static __always_inline enum stack_end meet_runtime(struct walk *walk)
{
	switch (walk->runtime) {
		/* NOLINTNEXTLINE(bugprone-branch-clone) */
		FOR_EACH_RUNTIME(CALL_MEETING)
	default:
		return STACK_BAD_CFI;
	}
}

struct walker {
	struct walk *walk;
	struct rule_cache *cache;
};

LOOP_STEP(unwind_next)
{
	struct walker walker = BASIC_BPF ? (struct walker){ this_walk(), rule_cache() }
					 : *(struct walker *)context;

	if (BASIC_BPF && (!walker.walk || !walker.cache))
		return 1;
	if (unwind_plain_frame(walker.walk, walker.cache))
		return 0;

	enum stack_end end = unwind_frame();

	if (end == STACK_MEETS_RUNTIME)
		end = meet_runtime(walker.walk);
	walker.walk->end = end == STACK_NOT_ITS_CODE ? step_foreign_jit() : end;
	return walker.walk->end != STACK_GOES_ON;
}

/* Unwinds until the stack ends or meets a runtime. walk->end says which. */
static __always_inline void unwind_native_frames(struct walk *walk)
{
	struct walker walker = { walk, rule_cache() };

	if (walker.cache)
		LOOP(MAX_USER_FRAMES + 1, MAX_USER_FRAMES + 1, unwind_next, &walker);
	/* Some steps add no frame. */
	if (walk->end == STACK_GOES_ON)
		walk->end = STACK_TOO_DEEP;
}
