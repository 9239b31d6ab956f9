/*
 * Writes samples into the log that the recorder drains. A CPU claims a block of the log and fills
 * it in order, so a sample takes no lock, and writes to two cache lines that are known beforehand.
 * The recorder frees a batch's blocks once it has copied them.
 */
#pragma once

#include "bpf/unwind/walk.h"

#define CLAIM_TRIES 8

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct keyed_sum));
} sample_log SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, __u64);
} log_claims SEC(".maps");

/* Every CPU writes it, so it shares no cache line with what they only read. */
struct {
	__u64 count __attribute__((aligned(64)));
} blocks_tried;

static __always_inline struct keyed_sum *log_entry(const struct log_block *block, __u32 place)
{
	__u32 number = block->first + place;

	return bpf_map_lookup_elem(&sample_log, &number);
}

/* Blocks are taken in turn and freed by age, so the next one is free unless the log is full. */
__noinline int claim_block(void)
{
	struct walk *walk = this_walk();

	for (int try = 0; walk && try < CLAIM_TRIES; try++) {
		__u32 number = *(volatile __u64 *)&blocks_tried.count % config.log_blocks;
		__u64 *claim = bpf_map_lookup_elem(&log_claims, &number);

		__atomic_fetch_add(&blocks_tried.count, 1, __ATOMIC_RELAXED);
		if (!claim || !compare_and_swap(claim, 0, LOG_CLAIM(walk->batch)))
			continue;
		walk->block = (struct log_block){ number * LOG_BLOCK_ENTRIES, walk->batch };
		return true;
	}
	return false;
}

/* Adds the walk's sample to that entry of its block, if the two have one key. */
__noinline int add_to_entry(__u32 place)
{
	struct walk *walk = this_walk();
	struct keyed_sum *entry = walk ? log_entry(&walk->block, place) : NULL;
	__u64 difference = 0;

	if (!entry)
		return false;
	for (__u32 i = 0; i < sizeof(entry->key) / sizeof(__u64); i++)
		difference |= ((__u64 *)&entry->key)[i] ^ ((__u64 *)&walk->key)[i];
	if (difference)
		return false;
	entry->value.samples += walk->value.samples;
	entry->value.weight += walk->value.weight;
	FOR_EACH_COUNTER(i)
		entry->value.counters[i] += walk->value.counters[i];
	return true;
}

/* False if the log is full. */
__noinline int store_sample(void)
{
	struct walk *walk = this_walk();

	if (!walk)
		return false;

	const struct sample_key *key = &walk->key;
	struct log_block *block = &walk->block;
	__u16 print = hash_add(key->stack + key->slice, key->leaf.offset + ((__u64)key->tid << 40));

	if (block->batch != walk->batch)
		block->used = 0;
	for (__u32 place = 0; place < LOG_BLOCK_ENTRIES && place < block->used; place++)
		if (block->prints[place] == print && add_to_entry(place))
			return true;
	if (block->used % LOG_BLOCK_ENTRIES == 0 && !claim_block())
		return false;

	struct keyed_sum *entry = log_entry(block, block->used);

	if (!entry)
		return false;
	entry->key = *key;
	entry->value.samples = walk->value.samples;
	entry->value.weight = walk->value.weight;
	FOR_EACH_COUNTER(i)
		entry->value.counters[i] = walk->value.counters[i];
	block->prints[block->used++ % LOG_BLOCK_ENTRIES] = print;
	return true;
}
