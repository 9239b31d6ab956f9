/*
 * The three ways in which a runtime takes part in a walk. Its unwinder.h ends with one of these.
 *
 * Two of them have a function `name_step(void)`, which the native unwinder calls at the runtime's
 * JIT code, and at a rule of kind UNWIND_OF_RUNTIME. It adds any frames, and moves the registers to
 * the caller. It returns STACK_NOT_ITS_CODE for another compiler's code. Unlike a hand-over, a step
 * can be taken any number of times.
 */
#pragma once

#include "bpf/unwind/hand_over.h"
#include "bpf/unwind/native.h"

/*
 * It has a program, `void name_unwind(struct walk *)`, that unwinds a run of its frames. That sets
 * walk->end if the stack ends.
 */
#define UNWINDING_RUNTIME(name)                                              \
	static __always_inline enum stack_end name##_meet(struct walk *walk) \
	{                                                                    \
		return STACK_MEETS_RUNTIME;                                  \
	}                                                                    \
	RUNTIME_PROGRAMS(name)

/* It has only a step. */
#define STEPPING_RUNTIME(name)                                               \
	static __always_inline enum stack_end name##_meet(struct walk *walk) \
	{                                                                    \
		return name##_step();                                        \
	}                                                                    \
	static __always_inline void name##_unwind(struct walk *walk)         \
	{                                                                    \
	}                                                                    \
	RUNTIME_PROGRAMS(name)

/*
 * It also has a program, `bool name_list(struct walk *, const void *data, __u64 state)`, that runs
 * once for a sample. That gets the data that its file was detected with, and the address of its
 * state. It lists the thread's frames, and returns whether it has found them all.
 */
#define INTERPRETING_RUNTIME(name)                                                       \
	static __always_inline enum stack_end name##_meet(struct walk *walk)             \
	{                                                                                \
		if (has_listed_frames(walk))                                             \
			return name##_step();                                            \
		prepare_listing();                                                       \
		return STACK_MEETS_RUNTIME;                                              \
	}                                                                                \
	static __always_inline void name##_unwind(struct walk *walk)                     \
	{                                                                                \
		take_first_turn(walk);                                                   \
		if (!walk->interpreter_state ||                                          \
		    !name##_list(walk, walk->interpreter_data, walk->interpreter_state)) \
			walk->interpreted_cut = true;                                    \
	}                                                                                \
	RUNTIME_PROGRAMS(name)
