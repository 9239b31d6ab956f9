/* A hash table from 64-bit IDs to pointers, with removal. All zeroes is empty. */
#pragma once

#include "base/mem.h"

struct idmap_slot {
	uint64_t id;
	void *value;
};

struct idmap {
	struct idmap_slot *slots;
	size_t slot_count, count;
};

void *idmap_get(const struct idmap *map, uint64_t id);

/* Starts to fetch the memory that a lookup will need. */
void idmap_prefetch(const struct idmap *map, uint64_t id);

/* The ID must be new and the value must not be NULL. */
void idmap_put(struct idmap *map, uint64_t id, void *value);

/* Removes the values for which `drop` is true. `drop` frees them, and leaves the map alone. */
void idmap_sweep(struct idmap *map, bool (*drop)(void *value, void *context), void *context);

void idmap_free(struct idmap *map);

#define idmap_each(item, map)                                      \
	for (size_t slot_ = 0; slot_ < (map)->slot_count; slot_++) \
		if (((item) = (map)->slots[slot_].value))
