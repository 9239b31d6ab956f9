/* Adds to the sums that the recorder drains. */
#pragma once

#include "bpf/kernel/maps.h"

/* The CPU is part of the key, so no other CPU writes the same entry. */
static __always_inline bool store(__u32 map_number, const struct sample_key *key,
				  const struct sample_value *value)
{
	void *map = bpf_map_lookup_elem(&sample_maps, &map_number);

	if (!map)
		return false;

	struct sample_value *total = bpf_map_lookup_elem(map, key);

	if (!total)
		return !bpf_map_update_elem(map, key, value, BPF_NOEXIST);
	total->samples += value->samples;
	total->weight += value->weight;
	FOR_EACH_COUNTER(i)
		total->counters[i] += value->counters[i];
	return true;
}
