/*
 * The sampler is compiled twice from one source. The full build uses what BPF has gained up to
 * Linux 6.0, and the basic build only what 5.10 has. The recorder loads the full one if the kernel
 * takes it. Each difference is one accessor here, except tail calls, which are in hand_over.h.
 *
 * Both builds keep one rule of 5.10: a global function takes only numbers. Global functions are
 * verified once rather than at each call, so they find their data in per-CPU maps.
 */
#pragma once

#include "bpf/kernel/common.h"

#ifndef BASIC_BPF
#define BASIC_BPF 0
#endif

/*
 * LOOP() calls a function that LOOP_STEP() declared, with `step` from 0 up to `count`, until it
 * returns true. `limit` is a constant that `count` does not pass. In the full build the function
 * gets `context`, which saves it looking its data up. In the basic build it gets NULL.
 */
#if BASIC_BPF
/* The step checks the count, so that the verifier has one branch to follow for each. */
#define LOOP_STEP(name)                                                     \
	static __always_inline bool name##_body(__u32 step, void *context); \
	__noinline int name(__u32 step, __u32 count)                        \
	{                                                                   \
		return step >= count || name##_body(step, NULL);            \
	}                                                                   \
	static __always_inline bool name##_body(__u32 step, void *context)
#define LOOP(count, limit, name, context)                                                 \
	for (__u32 step_ = 0, count_ = (count); step_ < (limit) && !name(step_, count_);) \
	step_++
#else
/* bpf_loop() came in Linux 5.17. */
#define LOOP_STEP(name) static long name(__u32 step, void *context)
#define LOOP(count, limit, name, context) bpf_loop(count, name, context, 0)
#endif

/* The task whose stack is walked, as a plain number: the running one, or the visited one. */
#if VISITS_TASKS
__u64 visited_task;
#define current_task() ((struct task_struct *)visited_task)
#else
#define current_task() ((struct task_struct *)bpf_get_current_task())
#endif

/*
 * TASK_FIELD(task, mm, start_code) reads task->mm->start_code, where `task` is from typed_task().
 * From Linux 5.11 that is a plain load. Before, it takes a call of a helper.
 */
#if BASIC_BPF
#define typed_task current_task
#define TASK_FIELD BPF_CORE_READ
#define TASK_BITFIELD BPF_CORE_READ_BITFIELD_PROBED
#else
#define typed_task bpf_get_current_task_btf
#define TASK_FIELD(task, first, ...) (task)->first __VA_OPT__(->__VA_ARGS__)
#define TASK_BITFIELD BPF_CORE_READ_BITFIELD
#endif

/* Where the task's user registers were saved. bpf_task_pt_regs() came in Linux 5.15. */
static __always_inline __u64 user_registers_address(struct task_struct *task)
{
#if BASIC_BPF
	return (__u64)BPF_CORE_READ(task, stack) + state.user_registers_offset;
#else
	return bpf_task_pt_regs(task);
#endif
}

/*
 * Replaces `expected` with `wanted`, and returns whether it did. Before Linux 5.12 the only atomic
 * operation is an addition. Two CPUs that add at once then both see a wrong sum, and both undo.
 */
static __always_inline bool compare_and_swap(__u64 *word, __u64 expected, __u64 wanted)
{
#if BASIC_BPF
	if (*(volatile __u64 *)word != expected)
		return false;
	__atomic_fetch_add(word, wanted - expected, __ATOMIC_RELAXED);
	if (*(volatile __u64 *)word == wanted)
		return true;
	__atomic_fetch_add(word, expected - wanted, __ATOMIC_RELAXED);
	return false;
#else
	return __sync_val_compare_and_swap(word, expected, wanted) == expected;
#endif
}

/* Sets a word to 0 that the caller has swapped `own` into. Others may be trying to swap it. */
static __always_inline void give_up_word(__u64 *word, __u64 own)
{
#if BASIC_BPF
	__atomic_fetch_add(word, -own, __ATOMIC_RELAXED);
#else
	__sync_lock_test_and_set(word, 0);
#endif
}
