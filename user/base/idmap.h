/* A hash table from 64-bit IDs to pointers. A zeroed struct is an empty table. */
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

/* Returns the ID's value, or NULL if the ID is not in the table. */
void *idmap_get(const struct idmap *map, uint64_t id);

/* Adds a value, which must not be NULL, under an ID that is not in the table yet. */
void idmap_put(struct idmap *map, uint64_t id, void *value);

/*
 * Calls `drop` on every value, and removes those for which it returns true. `drop` may free such a
 * value, but must not use the table.
 */
void idmap_sweep(struct idmap *map, bool (*drop)(void *value, void *context), void *context);

/* Frees the table, but not its values. */
void idmap_free(struct idmap *map);

/* Loops over the values in no particular order, assigning each to the variable `item`. */
#define idmap_each(item, map)                                      \
	for (size_t slot_ = 0; slot_ < (map)->slot_count; slot_++) \
		if (((item) = (map)->slots[slot_].value))
