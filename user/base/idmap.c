#include "base/idmap.h"

static size_t first_slot(uint64_t id)
{
	return (id * 0x9e3779b97f4a7c15) >> 32;
}

static struct idmap_slot *find_slot(const struct idmap *map, uint64_t id)
{
	for (size_t i = first_slot(id);; i++) {
		struct idmap_slot *slot = &map->slots[i & (map->slot_count - 1)];

		if (!slot->value || slot->id == id)
			return slot;
	}
}

static void rebuild(struct idmap *map)
{
	struct idmap old = *map;

	for (map->slot_count = 64; map->slot_count < 3 * map->count;)
		map->slot_count *= 2;
	map->slots = must_calloc(map->slot_count, sizeof(*map->slots));
	for (size_t i = 0; i < old.slot_count; i++)
		if (old.slots[i].value)
			*find_slot(map, old.slots[i].id) = old.slots[i];
	free(old.slots);
}

void *idmap_get(const struct idmap *map, uint64_t id)
{
	return map->count ? find_slot(map, id)->value : NULL;
}

void idmap_put(struct idmap *map, uint64_t id, void *value)
{
	if (3 * map->count >= 2 * map->slot_count)
		rebuild(map);
	*find_slot(map, id) = (struct idmap_slot){ id, value };
	map->count++;
}

void idmap_sweep(struct idmap *map, bool (*drop)(void *value, void *context), void *context)
{
	size_t before = map->count;

	for (size_t i = 0; i < map->slot_count; i++) {
		if (map->slots[i].value && drop(map->slots[i].value, context)) {
			map->slots[i].value = NULL;
			map->count--;
		}
	}
	if (map->count != before)
		rebuild(map);
}

void idmap_free(struct idmap *map)
{
	free(map->slots);
	*map = (struct idmap){};
}
