/*
 * What this CPU has learnt of the callers in Java stacks, so that most frames take no read of the
 * JVM's memory but that of the stack. A tag holds the stamp, and so never outlives what it is of.
 */
#pragma once

#include "bpf/runtimes/hotspot/blobs.h"

#define HOTSPOT_SET_BITS 10
#define HOTSPOT_SETS (1 << HOTSPOT_SET_BITS)
/* A tag's low bits are the size of a compiled frame. */
#define HOTSPOT_SIZE_MASK 0xffffULL

struct hotspot_known {
	__u64 tag, place;
};

struct hotspot_cache {
	struct hotspot_known sets[HOTSPOT_SETS][2];
};

PER_CPU(struct hotspot_cache, hotspot_cache)

/*
 * A class is freed only after a collection has begun, and code only with a change to its heap's
 * counts. Those could come back to the same values, so a stamp also lasts 9 seconds at most.
 */
static __always_inline __u64 hotspot_stamp(struct hotspot_walk *java, const struct walk *walk)
{
	__u64 stamp = hash_add(java->process,
			       (__u64)state.place_generation << 32 | walk->started_at >> 33);
	__u64 *counts = (__u64 *)java->header;

	stamp = hash_add(stamp, (__u32)read_user_word(java->vm.collections));
	for (int heap = 0; heap < HOTSPOT_HEAPS; heap++) {
		if (!java->vm.heaps[heap].counts)
			continue;
		read_user(counts, 8ULL * HOTSPOT_COUNT_WORDS, (void *)java->vm.heaps[heap].counts);
		for (int i = 0; i < HOTSPOT_COUNT_WORDS; i++)
			stamp = (stamp ^ counts[i]) * GOLDEN_RATIO + (stamp >> 32);
	}
	return stamp;
}

/* Methods lie at even distances, which one multiplication would map onto few sets. */
static __always_inline __u64 hotspot_hash(__u64 subject)
{
	subject *= GOLDEN_RATIO;
	return (subject ^ subject >> 32) * GOLDEN_RATIO;
}

/* The set does not depend on the stamp, so that the same few cache lines stay in use. */
static __always_inline struct hotspot_known *hotspot_set(struct hotspot_cache *cache, __u64 hash)
{
	return cache->sets[hash >> (64 - HOTSPOT_SET_BITS)];
}

/* Returns the entry for that hash, or NULL. */
static __always_inline const struct hotspot_known *hotspot_recall(struct hotspot_walk *java,
								  struct hotspot_cache *cache,
								  const struct walk *walk,
								  __u64 hash)
{
	const struct hotspot_known *set = hotspot_set(cache, hash);
	__u64 tag = hash + java->stamp;

	java->recent_sets[walk->frame_count % HOTSPOT_RECENT_SETS] =
		hash >> (64 - HOTSPOT_SET_BITS);
	if ((set[0].tag ^ tag) <= HOTSPOT_SIZE_MASK)
		return &set[0];
	return (set[1].tag ^ tag) <= HOTSPOT_SIZE_MASK ? &set[1] : NULL;
}

static __always_inline void hotspot_remember(const struct hotspot_walk *java,
					     struct hotspot_cache *cache, __u64 hash, __u64 place,
					     __u64 frame_size)
{
	struct hotspot_known *set = hotspot_set(cache, hash);

	if (!place || frame_size > HOTSPOT_SIZE_MASK)
		return;
	set[1] = set[0];
	set[0] = (struct hotspot_known){ ((hash + java->stamp) & ~HOTSPOT_SIZE_MASK) | frame_size,
					 place };
}

/* The next stack is mostly like the last, so its entries are all fetched at once. */
static __always_inline void hotspot_fetch_recent(const struct hotspot_walk *java,
						 struct hotspot_cache *cache)
{
	for (int i = 0; i < HOTSPOT_RECENT_SETS; i++)
		TOUCH(cache->sets[java->recent_sets[i] % HOTSPOT_SETS][0].tag);
}
