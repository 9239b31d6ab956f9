/*
 * An interning table. It stores each distinct key once, and gives it an ID: 0 for the first key
 * added, 1 for the next, and so on. Keys are compared as bytes, so a struct that is used as a key
 * must have no padding. A zeroed struct is an empty table.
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

/* Returns the key's ID. If the key is new, a copy of it is added first. */
uint32_t dict_add(struct dict *dict, const void *key, size_t size);

/*
 * Adds a key that the caller knows to be new, and returns its ID. This is faster because it puts
 * off hashing: dict_find() does not see the key until after the next dict_add().
 */
uint32_t dict_append(struct dict *dict, const void *key, size_t size);

/* Returns the key's ID, or DICT_MISSING. */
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

/* Returns the key, aligned to 8 bytes and followed by a NUL. Adding another key may move it. */
static inline const void *dict_key(const struct dict *dict, uint32_t id)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an ID implies entries */
	return dict->keys.at + dict->entries.at[id].offset;
}

static inline size_t dict_key_size(const struct dict *dict, uint32_t id)
{
	return dict->entries.at[id].size;
}
