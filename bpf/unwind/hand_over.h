/*
 * Passes a walk between the native unwinder and the runtimes' programs, by tail calls. Each program
 * thus has the verifier's whole allowance of instructions, call frames and stack to itself.
 *
 * A tail call reaches only programs of the caller's type, so each unwinder exists twice: once for
 * perf events and once for tracepoints. user/record/kernel/unwinders.c loads the ones in use.
 */
#pragma once

#include "bpf/unwind/walk.h"

/* The kernel allows 32 tail calls. The first starts the walk, and each hand-over takes two. */
#define MAX_HAND_OVERS 15

_Static_assert(RUNTIME_COUNT <= 32, "a walk has one bit for each runtime");

/* Both are indexed by runtime_id. */
struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, RUNTIME_COUNT);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} event_unwinders SEC(".maps"), tracepoint_unwinders SEC(".maps");

/* Goes on in the program of walk->runtime. It returns only if no hand-over is left. */
static __always_inline void hand_over(void *context, void *unwinders, struct walk *walk)
{
	if (walk->hand_overs++ < MAX_HAND_OVERS)
		bpf_tail_call(context, unwinders, walk->runtime);
}

/* Goes on in the native unwinder. If the kernel refuses that, the sample counts as lost. */
static __always_inline void hand_to_native(void *context, void *unwinders, struct walk *walk)
{
	bpf_tail_call(context, unwinders, RUNTIME_NATIVE);
	count_loss(walk, LOSS_NESTED);
}

#define UNWINDER_PROGRAM(section, program, run, unwinders) \
	SEC(section) int program(void *context)            \
	{                                                  \
		struct walk *walk = this_walk();           \
		if (walk)                                  \
			run(context, &(unwinders), walk);  \
		return 0;                                  \
	}

#define UNWINDER_PROGRAMS(name, run)                                          \
	UNWINDER_PROGRAM("perf_event", name##_on_event, run, event_unwinders) \
	UNWINDER_PROGRAM("raw_tp", name##_on_tracepoint, run, tracepoint_unwinders)

/*
 * Makes a runtime's programs from its `void NAME_unwind(struct walk *)`. That function gets the
 * walk at a frame of the runtime's code. It either lists interpreted frames, as interpreted.h says,
 * or adds frames and moves the registers to their caller. It sets walk->end if the stack ends.
 */
#define RUNTIME_PROGRAMS(name)                                                       \
	static __always_inline void name##_take_turn(void *context, void *unwinders, \
						     struct walk *walk)              \
	{                                                                            \
		name##_unwind(walk);                                                 \
		hand_to_native(context, unwinders, walk);                            \
		release_walk(walk);                                                  \
	}                                                                            \
	UNWINDER_PROGRAMS(name, name##_take_turn)
