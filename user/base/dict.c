#include "base/dict.h"

#include <xxhash.h>

/* Slots hold an entry's number plus one, and are probed linearly. */
static uint32_t *find_slot(const struct dict *dict, const void *key, size_t size, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		uint32_t *slot = &dict->slots[i & (dict->slot_count - 1)];

		if (!*slot)
			return slot;

		const struct dict_entry *entry = &dict->entries.at[*slot - 1];

		if (entry->hash == hash && entry->size == size &&
		    (!size || !memcmp(dict->keys.at + entry->offset, key, size)))
			return slot;
	}
}

static void grow(struct dict *dict)
{
	free(dict->slots);
	dict->slot_count = MAX(64, 2 * dict->slot_count);
	dict->slots = must_calloc(dict->slot_count, sizeof(*dict->slots));
	for (uint32_t id = 0; id < dict_count(dict); id++) {
		size_t i = dict->entries.at[id].hash;

		while (dict->slots[i & (dict->slot_count - 1)])
			i++;
		dict->slots[i & (dict->slot_count - 1)] = id + 1;
	}
}

uint32_t dict_add(struct dict *dict, const void *key, size_t size)
{
	uint32_t hash = XXH3_64bits(key, size);

	if (2 * dict->entries.len >= dict->slot_count)
		grow(dict);

	uint32_t *slot = find_slot(dict, key, size, hash);

	if (!*slot) {
		static const char zeroes[sizeof(uint64_t)];

		vec_push(&dict->entries, (struct dict_entry){ dict->keys.len, size, hash });
		buf_add(&dict->keys, key, size);
		buf_add(&dict->keys, zeroes, sizeof(zeroes) - size % sizeof(zeroes));
		*slot = dict_count(dict);
	}
	return *slot - 1;
}

uint32_t dict_find(const struct dict *dict, const void *key, size_t size)
{
	if (!dict->slot_count)
		return DICT_MISSING;
	return *find_slot(dict, key, size, XXH3_64bits(key, size)) - 1;
}

void dict_free(struct dict *dict)
{
	free(dict->keys.at);
	free(dict->entries.at);
	free(dict->slots);
	*dict = (struct dict){};
}
