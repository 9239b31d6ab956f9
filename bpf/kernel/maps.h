/*
 * The sampler's maps. None is an LRU map: those take locks that an
 * interrupted task may hold. The recorder sets the sizes that depend on the host.
 */
#pragma once

#include "bpf/kernel/marks.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__type(key, __u32);
	__type(value, struct tally);
} tallies SEC(".maps");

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

static __always_inline struct tally *find_tally(__u32 number)
{
	return bpf_map_lookup_elem(&tallies, &number);
}

static __always_inline bool ring_is_fuller_than(__u64 quarters)
{
	return bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) >
	       bpf_ringbuf_query(&events, BPF_RB_RING_SIZE) / 4 * quarters;
}

/* Stacks wait in the ring until it is a quarter full, since a wake-up costs more than a sample. */
static __always_inline bool send_event(struct event_header *event, __u64 size, bool urgent)
{
	bool wake = urgent || ring_is_fuller_than(1);

	return !bpf_ringbuf_output(&events, event, size,
				   wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

/* Sends it, and only then marks its key as sent. */
static __always_inline bool send_once(struct event_header *event, __u64 size, bool urgent)
{
	if (!send_event(event, size, urgent))
		return false;
	mark_as_sent(event->key);
	return true;
}
