#include "base/dict.h"

#include <xxhash.h>

/* A slot holds a key's ID plus one, or 0 if it is free. Slots are probed linearly. */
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

/* Indexes the keys from dict_append(), and grows the table if it is half full. */
static void make_room(struct dict *dict)
{
	size_t first = dict->indexed_count;

	for (size_t id = first; id < dict->entries.len; id++)
		dict->entries.at[id].hash =
			XXH3_64bits(dict_key(dict, id), dict_key_size(dict, id));
	if (2 * dict->entries.len >= dict->slot_count) {
		while (2 * dict->entries.len >= dict->slot_count)
			dict->slot_count = MAX(64, 2 * dict->slot_count);
		free(dict->slots);
		dict->slots = must_calloc(dict->slot_count, sizeof(*dict->slots));
		first = 0;
	}
	for (size_t id = first; id < dict->entries.len; id++) {
		size_t i = dict->entries.at[id].hash;

		while (dict->slots[i & (dict->slot_count - 1)])
			i++;
		dict->slots[i & (dict->slot_count - 1)] = id + 1;
	}
	dict->indexed_count = dict->entries.len;
}

uint32_t dict_append(struct dict *dict, const void *key, size_t size)
{
	size_t padding = sizeof(uint64_t) - size % sizeof(uint64_t);

	vec_push(&dict->entries, (struct dict_entry){ dict->keys.len, size });

	char *copy = buf_extend(&dict->keys, size + padding);

	memset(copy + size + padding - sizeof(uint64_t), 0, sizeof(uint64_t));
	if (size)
		memcpy(copy, key, size);
	return dict_count(dict) - 1;
}

uint32_t dict_add(struct dict *dict, const void *key, size_t size)
{
	uint32_t hash = XXH3_64bits(key, size);

	if (2 * dict->entries.len >= dict->slot_count || dict->indexed_count < dict->entries.len)
		make_room(dict);

	uint32_t *slot = find_slot(dict, key, size, hash);

	if (!*slot) {
		*slot = dict_append(dict, key, size) + 1;
		vec_last(&dict->entries).hash = hash;
		dict->indexed_count++;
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
