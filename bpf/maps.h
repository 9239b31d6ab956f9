/*
 * The sampler's maps and settings. None is an LRU map: those take locks that an
 * interrupted task may hold. The recorder sets the sizes that depend on the host.
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/shared.h"
#include "vmlinux/kernel.h"

const volatile struct sampler_config config;
struct sampler_state state;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, SAMPLE_MAP_COUNT);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} sample_maps SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__type(key, __u32);
	__type(value, struct tally);
} tallies SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u64);
	__type(value, __u8);
} sent_stacks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u64);
	__type(value, __u8);
} sent_objects SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u64);
	__type(value, struct file_info);
} files SEC(".maps");

/* Each arena is an array of cells that holds the unwind tables of one or more files. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, MAX_ARENAS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} arenas SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} events SEC(".maps");

/* Indexed by CPU * MAX_COUNTERS + counter. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} counters SEC(".maps");

/* Declares per-CPU scratch space, and a function `name()` that points at it. */
#define PER_CPU(value_type, name)                                \
	struct {                                                 \
		__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);         \
		__uint(max_entries, 1);                          \
		__uint(key_size, sizeof(__u32));                 \
		__uint(value_size, sizeof(value_type));          \
	} name##_map SEC(".maps");                               \
	static __always_inline value_type *name(void)            \
	{                                                        \
		__u32 first = 0;                                 \
		return bpf_map_lookup_elem(&name##_map, &first); \
	}

/* Keeps the compiler from dropping or moving a bounds check that the verifier needs. */
#define OPAQUE(value) asm volatile("" : "+r"(value))

static __always_inline __u64 hash_add(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93;
	return hash ^ (hash >> 29);
}

/*
 * Sends an event, and only then marks its key as sent. Stacks wait in the ring
 * until it is a quarter full, since a wake-up costs more than a sample does.
 */
static __always_inline bool send_event(void *sent_map, struct event_header *event, __u64 size,
				       bool urgent)
{
	__u8 sent = 1;
	bool wake = urgent || bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) >
				      bpf_ringbuf_query(&events, BPF_RB_RING_SIZE) / 4;

	if (bpf_ringbuf_output(&events, event, size, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		return false;
	bpf_map_update_elem(sent_map, &event->key, &sent, BPF_NOEXIST);
	return true;
}
