/*
 * The recorder's copies of what BPF has sent once: stacks and objects. To evict
 * one, its mark is first removed on the BPF side, so that BPF sends it again if it
 * is needed. It is freed only when no sample that was taken before is left.
 *
 * Time here is counted in batches: the samples of one drain are one batch.
 */
#pragma once

#include "base/idmap.h"

struct entry;

struct entry_type {
	/* Optional: removes what else BPF has of the entry. */
	void (*forget)(struct entry *entry);
	/* Frees what the entry holds, but not the entry. */
	void (*destroy)(struct entry *entry);
	int64_t idle_limit_ns;
	/* It is never evicted while in use, since it would only be loaded again. */
	bool stays_while_used;
};

/* The first member of every stack and object. */
struct entry {
	uint64_t key;
	const struct entry_type *type;
	uint64_t bytes;
	uint64_t used_in;      /* the last batch that had it */
	uint64_t forgotten_in; /* the batch in which it was evicted, or 0 */
	uint64_t renamed_at;   /* changes when its frames may get other names */
	bool is_pinned;
};

struct registry {
	struct idmap entries;
	void (*remove_mark)(void *marks, uint64_t key);
	void *marks;
	size_t max_entries;
	uint64_t max_bytes, bytes; /* `bytes` is as of the last sweep */
	bool was_short;		   /* it has evicted for want of bytes */
	int64_t batch_ns;
	uint64_t batch; /* the one that BPF is filling, from 1 */
};

/* Makes a zeroed entry of `size` bytes. */
void *registry_add(struct registry *registry, uint64_t key, const struct entry_type *type,
		   size_t size);

/*
 * Call it when BPF sends a key. It returns the entry that has the key already, and undoes its
 * eviction. NULL means that the key is new.
 */
void *registry_revive(struct registry *registry, uint64_t key);

static inline struct entry *registry_get(const struct registry *registry, uint64_t key)
{
	return idmap_get(&registry->entries, key);
}

/* Has BPF send the entry again the next time that it is seen. */
void registry_ask_again(const struct registry *registry, uint64_t key);

/* Evicts what is idle or over the limits. All batches up to `written` are done with. */
void registry_sweep(struct registry *registry, uint64_t written);

void registry_free(struct registry *registry);
