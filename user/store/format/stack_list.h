/*
 * A rollup's stacks as they are stored, each as the change from the one before. Most stacks
 * of one rollup are in the next too, and a fingerprint finds them without spelling them out.
 */
#pragma once

#include "base/idmap.h"
#include "model/profile_map.h"

struct listed_stack {
	uint64_t fingerprint;
	uint32_t shared, more; /* frames of the last stack's, and of its own */
};

/* All zeroes is empty. */
struct stack_list {
	VEC(struct listed_stack) stacks;
	u32_vec frames;
	u64_vec frame_prints, start_prints; /* the latter of the last stack's starts */
};

/* Its frames, which must be the profile's, have been pushed. */
void stack_list_add(struct stack_list *list, const struct profile *profile, uint32_t shared,
		    uint32_t more);
void stack_list_free(struct stack_list *list);

/* Makes them the stacks of their own profile, which has none. False if one is there twice. */
bool stack_list_unpack(struct stack_list *list, struct profile *profile);

/* Fills the map's stacks. `known` keeps the numbers of `map->to` by fingerprint, for next time. */
void stack_list_map(const struct stack_list *list, struct profile_map *map, struct idmap *known);
