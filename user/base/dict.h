/*
 * Interning: gives each distinct run of bytes a number, counting from 0 in order
 * of arrival. Keys that are structs must have no padding. All zeroes is empty.
 */
#pragma once

#include "base/buf.h"

#define DICT_MISSING UINT32_MAX

struct dict_entry {
	size_t offset;
	uint32_t size;
	uint32_t hash;
};

struct dict {
	struct buf keys;
	VEC(struct dict_entry) entries;
	uint32_t *slots;
	size_t slot_count, indexed_count;
};

uint32_t dict_add(struct dict *dict, const void *key, size_t size);

/* For a key that is known to be new. Until the next dict_add(), dict_find() does not see it. */
uint32_t dict_append(struct dict *dict, const void *key, size_t size);

uint32_t dict_find(const struct dict *dict, const void *key, size_t size);
void dict_free(struct dict *dict);

static inline uint32_t dict_add_text(struct dict *dict, const char *text)
{
	return dict_add(dict, text, strlen(text));
}

static inline uint32_t dict_find_text(const struct dict *dict, const char *text)
{
	return dict_find(dict, text, strlen(text));
}

static inline uint32_t dict_count(const struct dict *dict)
{
	return dict->entries.len;
}

/* Aligned for any struct and followed by a NUL. Valid until the next dict_add(). */
static inline const void *dict_key(const struct dict *dict, uint32_t id)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an ID implies entries */
	return dict->keys.at + dict->entries.at[id].offset;
}

static inline size_t dict_key_size(const struct dict *dict, uint32_t id)
{
	return dict->entries.at[id].size;
}
