/* Finds the unwind rule for an offset in a file: in a small per-CPU cache, or in the table. */
#pragma once

#include "bpf/unwind/code.h"

#define RULE_CACHE_BITS 10
#define RULE_CACHE_SIZE (1 << RULE_CACHE_BITS)

/* A search in a table costs several cache misses, and a hit here costs at most one. */
struct cached_rule {
	__u64 tag;
	__u16 runtime, role;
	__u32 is_plain;
	struct unwind_rule rule;
};

struct rule_cache {
	struct cached_rule entries[RULE_CACHE_SIZE];
};

PER_CPU(struct rule_cache, rule_cache)

/* Sets the walk's rule, runtime and role from the table. False if that is not loaded. */
__noinline int search_table(__u64 offset)
{
	struct walk *walk = this_walk();
	const struct table_info *file = walk ? find_table(walk) : NULL;

	if (!file)
		return false;

	__u32 arena_number = file->arena;
	void *arena = bpf_map_lookup_elem(&arenas, &arena_number);

	if (!arena)
		return false;

	const struct unwind_rule *rule =
		unwind_find_rule(arena, file->first_cell, &file->layout, offset);

	walk->runtime = file->runtime;
	walk->role = file->role;
	walk->rule = rule ? *rule : (struct unwind_rule){ .kind = UNWIND_NO_INFO };
	return true;
}

/* An odd factor keeps the offsets of one file apart. */
static __always_inline __u64 rule_tag(const struct walk *walk, __u64 offset)
{
	return walk->code.object + (((__u64)state.table_generation << 40) + offset) * GOLDEN_RATIO;
}

static __always_inline __u64 rule_slot(__u64 tag)
{
	return tag >> (64 - RULE_CACHE_BITS);
}

/* The same, but through the cache. */
__noinline int find_rule(__u64 offset)
{
	struct walk *walk = this_walk();
	struct rule_cache *cache = rule_cache();

	if (!walk || !cache)
		return false;

	__u64 tag = rule_tag(walk, offset);
	/* Callers repeat, but a leaf seldom does. It gets one entry, and so evicts no caller. */
	__u64 slot = walk->frame_count ? rule_slot(tag) : 0;
	struct cached_rule *cached = &cache->entries[slot];

	if (cached->tag != tag) {
		if (!search_table(offset))
			return false;
		cached->rule = walk->rule;
		cached->runtime = walk->runtime;
		cached->role = walk->role;
		cached->is_plain = !cached->role && unwind_is_plain(&cached->rule);
		cached->tag = tag;
	}
	walk->rule = cached->rule;
	walk->runtime = cached->runtime;
	walk->role = cached->role;
	return true;
}

/* A thread's next stack is mostly like its last, so those rules are all fetched at once. */
static __always_inline void fetch_recent_rules(struct walk *walk, const struct known_thread *thread)
{
	struct rule_cache *cache = rule_cache();

	for (int i = 0; cache && i < RECENT_RULES; i++)
		TOUCH(cache->entries[thread->recent_rules[i] % RULE_CACHE_SIZE].tag);
	__builtin_memset(walk->rule_slots, 0, sizeof(walk->rule_slots));
}

static __always_inline void keep_recent_rules(const struct walk *walk)
{
	struct known_thread *thread = known_thread(typed_task());

	if (thread)
		__builtin_memcpy(thread->recent_rules, walk->rule_slots, sizeof(walk->rule_slots));
}
