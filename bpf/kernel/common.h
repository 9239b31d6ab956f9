/* What every BPF object has: its settings, and a few helpers. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/abi/sampler.h"
#include "vmlinux/kernel.h"

const volatile struct sampler_config config;
struct sampler_state state;

/* The helpers that read memory are open only to programs under the GPL. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* The visitor of waiting threads is built with this. See bpf/programs/waits.bpf.c. */
#ifndef VISITS_TASKS
#define VISITS_TASKS 0
#endif

/* Only one thread runs the visitor, so one copy serves it on any CPU. */
#define SCRATCH_MAP (VISITS_TASKS ? BPF_MAP_TYPE_ARRAY : BPF_MAP_TYPE_PERCPU_ARRAY)

/* Declares per-CPU scratch space, and a function `name()` that points at it. */
#define PER_CPU(value_type, name)                                \
	struct {                                                 \
		__uint(type, SCRATCH_MAP);                       \
		__uint(max_entries, 1);                          \
		__uint(key_size, sizeof(__u32));                 \
		__uint(value_size, sizeof(value_type));          \
	} name##_map SEC(".maps");                               \
	static __always_inline value_type *name(void)            \
	{                                                        \
		__u32 first = 0;                                 \
		return bpf_map_lookup_elem(&name##_map, &first); \
	}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is a name to declare */
#define FOR_EACH_COUNTER(i) for (__u32 i = 0; i < MAX_COUNTERS && i < config.counter_count; i++)

#define GOLDEN_RATIO 0x9e3779b97f4a7c15

/* Keeps the compiler from dropping or moving a bounds check that the verifier needs. */
#define OPAQUE(value) asm volatile("" : "+r"(value))

/* Starts a cache miss early, so that it overlaps with others. BPF has no prefetch. */
#define TOUCH(lvalue) ((void)*(volatile typeof(lvalue) *)&(lvalue))

/* Add one value at a time: a small change in `hash` and a like one in `value` cancel out. */
static __always_inline __u64 hash_add(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * GOLDEN_RATIO;
	hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93;
	return hash ^ (hash >> 29);
}
