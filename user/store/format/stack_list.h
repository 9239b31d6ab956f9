/*
 * The stacks of a rollup, in the form in which they are stored: each has the number of frames that
 * it shares with the stack before it, and then only its further frames.
 *
 * Most stacks of one rollup are in the next one too. Each stack therefore gets a 64-bit
 * fingerprint, by which a reader recognizes it without comparing its frames.
 */
#pragma once

#include "base/idmap.h"
#include "model/profile_map.h"

struct listed_stack {
	uint64_t fingerprint;
	uint32_t shared, more; /* the frames shared with the stack before, and those added */
};

/* All zeroes is an empty list. */
struct stack_list {
	VEC(struct listed_stack) stacks;
	u32_vec frames;
	/* The fingerprints of each frame, and of each prefix of the last stack. */
	u64_vec frame_prints, start_prints;
};

/*
 * Adds a stack. First push its `more` further frames, as numbers of `profile`, to `list->frames`.
 */
void stack_list_add(struct stack_list *list, const struct profile *profile, uint32_t shared,
		    uint32_t more);
void stack_list_free(struct stack_list *list);

/*
 * Moves the stacks into the profile that their frames belong to, which must have no stacks yet. It
 * frees the list. Returns false if a stack is listed twice.
 */
bool stack_list_unpack(struct stack_list *list, struct profile *profile);

/*
 * Adds the stacks to `map->to`, and records their numbers in the map. `known` caches the stack
 * numbers of `map->to` by fingerprint, so pass the same one for every list.
 */
void stack_list_map(const struct stack_list *list, struct profile_map *map, struct idmap *known);
