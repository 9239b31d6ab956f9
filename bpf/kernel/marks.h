/*
 * The keys of what was sent to the recorder. A test costs one cache line, and the table cannot
 * fill up: a key that is pushed out of its set is only sent again.
 */
#pragma once

#include "bpf/kernel/features.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct mark_set);
} marks SEC(".maps");

static __always_inline struct mark_set *marks_of(__u64 key)
{
	__u32 number = key & config.mark_set_mask;

	return bpf_map_lookup_elem(&marks, &number);
}

static __always_inline bool was_sent(__u64 key)
{
	struct mark_set *set = marks_of(key);

	for (__u32 way = 0; set && way < MARK_WAYS; way++)
		if (set->keys[way] == key)
			return true;
	return false;
}

static __always_inline void mark_as_sent(__u64 key)
{
	struct mark_set *set = marks_of(key);
	__u64 way = bpf_get_prandom_u32();

	if (!set)
		return;
	for (__u32 i = 0; i < MARK_WAYS; i++)
		way = set->keys[i] ? way : i;
	OPAQUE(way);
	set->keys[way % MARK_WAYS] = key;
}
