/*
 * The programs of runtimes whose frames alternate with native ones more often than a walk can be
 * handed over. They go on with the native frames themselves, until the stack ends.
 */
#pragma once

#include "bpf/unwind/hand_over.h"
#include "bpf/unwind/native.h"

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

/*
 * RUNTIME_LOOP(NAME, name) makes `name_walk_on()` from the runtime's `name_step(void)`. That gets
 * the walk at JIT code or at a rule of kind UNWIND_OF_RUNTIME, adds any frames, and moves the
 * registers to the caller. It returns STACK_MEETS_RUNTIME if the code is not its own.
 */
#define RUNTIME_LOOP(NAME, name)                                                                \
	LOOP_STEP(name##_walk_next)                                                             \
	{                                                                                       \
		struct walker walker = { this_walk(), rule_cache() };                           \
		if (!walker.walk || !walker.cache)                                              \
			return 1;                                                               \
		if (unwind_plain_frame(walker.walk, walker.cache))                              \
			return 0;                                                               \
		enum stack_end end = unwind_frame();                                            \
		if (end == STACK_MEETS_RUNTIME && walker.walk->runtime == RUNTIME_##NAME) {     \
			end = name##_step();                                                    \
			end = end == STACK_MEETS_RUNTIME ? step_foreign_jit() : end;            \
		}                                                                               \
		walker.walk->end = end;                                                         \
		return end != STACK_GOES_ON;                                                    \
	}                                                                                       \
	static __always_inline void name##_walk_on(struct walk *walk)                           \
	{                                                                                       \
		if (walk->end == STACK_GOES_ON)                                                 \
			LOOP(2 * MAX_USER_FRAMES, 2 * MAX_USER_FRAMES, name##_walk_next, NULL); \
		if (walk->end == STACK_GOES_ON)                                                 \
			walk->end = STACK_TOO_DEEP;                                             \
	}

/*
 * An interpreter also has `bool name_list(struct walk *, const void *data, __u64 state)`, which
 * runs once for a sample. It gets the data that its file was detected with, and the address of its
 * state. It lists the thread's frames, and returns whether it found them all.
 */
#define INTERPRETER_PROGRAMS(NAME, name)                                                    \
	RUNTIME_LOOP(NAME, name)                                                            \
	static __always_inline void name##_unwind(struct walk *walk)                        \
	{                                                                                   \
		if (take_first_turn(walk)) {                                                \
			__u64 address = 0;                                                  \
			const struct runtime_info *info = find_interpreter(walk, &address); \
			if (!info || !name##_list(walk, info->data, address))               \
				walk->interpreted_cut = true;                               \
		}                                                                           \
		name##_walk_on(walk);                                                       \
	}                                                                                   \
	RUNTIME_PROGRAMS(name)
