/* The names of places, as the reader has described them. bpf/abi/places.h says what a place is. */
#pragma once

#include "base/cursor.h"
#include "base/dict.h"
#include "record/objects/core/object.h"
#include "record/reader/reader.h"

struct places {
	struct registry registry;
	struct dict texts;    /* of functions and files. Many places share each */
	size_t compact_bytes; /* of those, when the unused ones were last dropped */
};

/* Adds the object OBJECT_PLACE to `objects`, through which frames reach their names. */
void places_init(struct places *places, struct registry *objects, struct registry settings);
void places_free(struct places *places);

/* Keeps a description, which is not to be trusted. False if it is empty or malformed. */
bool places_add(struct places *places, uint64_t key, enum runtime_id runtime,
		struct cursor description);

/* Works like registry_sweep(). */
void places_sweep(struct places *places, uint64_t written);
