/*
 * Passes a walk between the native unwinder and the runtimes' programs, by tail calls. Each program
 * thus has the verifier's whole allowance of instructions, call frames and stack to itself.
 *
 * A tail call reaches only programs of the caller's type, so each unwinder exists twice: once for
 * perf events and once for tracepoints. user/record/kernel/unwinders.c loads the ones in use.
 *
 * Before Linux 6.0, arm64 allows no tail call in a program that also has functions. So in the basic
 * build, the same unwinders are functions that one loop calls in turn.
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

/* Counts a hand-over to walk->runtime. False if none is left. */
static __always_inline bool take_hand_over(struct walk *walk)
{
	return walk->hand_overs++ < MAX_HAND_OVERS;
}

/* Makes a runtime's programs from its `name_unwind()`. See runtime_kinds.h. */
#define RUNTIME_PROGRAMS(name)                                                     \
	static __always_inline enum runtime_id name##_take_turn(struct walk *walk) \
	{                                                                          \
		name##_unwind(walk);                                               \
		return RUNTIME_NATIVE;                                             \
	}                                                                          \
	UNWINDER(name, name##_take_turn, false)

/* `run` returns the runtime whose turn is next, or RUNTIME_NATIVE when the walk is over. */
#define NATIVE_PROGRAMS(run) UNWINDER(native, run, true)

#if BASIC_BPF

/* The programs are never loaded. They only give both builds the same names. */
#define UNWINDER(name, run, is_native)                        \
	__noinline int name##_turn(void)                      \
	{                                                     \
		struct walk *walk = this_walk();              \
		return walk ? run(walk) : RUNTIME_NATIVE;     \
	}                                                     \
	SEC("perf_event") int name##_on_event(void *context)  \
	{                                                     \
		return 0;                                     \
	}                                                     \
	SEC("raw_tp") int name##_on_tracepoint(void *context) \
	{                                                     \
		return 0;                                     \
	}

#define DECLARE_TURN(NAME, name, ...) int name##_turn(void);
#define CALL_TURN(NAME, name, ...)  \
	if (next == RUNTIME_##NAME) \
		name##_turn();

DECLARE_TURN(NATIVE, native)
FOR_EACH_RUNTIME(DECLARE_TURN)

static __always_inline void start_unwinding(void *context, void *unwinders, struct walk *walk)
{
	for (int i = 0, next; i <= MAX_HAND_OVERS && (next = native_turn()); i++) {
		FOR_EACH_RUNTIME(CALL_TURN)
	}
}

#else

/* It returns only if the kernel refuses the call, and the sample then counts as lost. */
static __always_inline void hand_over(void *context, void *unwinders, struct walk *walk, __u32 next)
{
	bpf_tail_call(context, unwinders, next);
	count_loss(walk, LOSS_NESTED);
}

#define UNWINDER_PROGRAM(section, program, unwinders, run, is_native) \
	SEC(section) int program(void *context)                       \
	{                                                             \
		struct walk *walk = this_walk();                      \
		__u32 next = walk ? run(walk) : RUNTIME_NATIVE;       \
		if (walk && (next || !(is_native)))                   \
			hand_over(context, &(unwinders), walk, next); \
		release_walk(walk);                                   \
		return 0;                                             \
	}

#define UNWINDER(name, run, is_native)                                                   \
	UNWINDER_PROGRAM("perf_event", name##_on_event, event_unwinders, run, is_native) \
	UNWINDER_PROGRAM("raw_tp", name##_on_tracepoint, tracepoint_unwinders, run, is_native)

/* The caller must release the walk if this returns. */
static __always_inline void start_unwinding(void *context, void *unwinders, struct walk *walk)
{
	hand_over(context, unwinders, walk, RUNTIME_NATIVE);
}

#endif
