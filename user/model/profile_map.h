/*
 * Copies strings, frames, stacks and rows from one profile to another. Each profile has its own
 * numbers, so a map translates them. Only what is asked for is copied.
 */
#pragma once

#include "model/profile.h"

/*
 * Set `from` and `to`, and zero the rest. Each vector is indexed by a number of `from`, and holds
 * the number in `to` plus one, or 0 if that entry has not been copied yet.
 */
struct profile_map {
	const struct profile *from;
	struct profile *to;
	u32_vec strings, modules, frames, stacks, sites, tasks;
	u32_vec scratch;
};

void profile_map_free(struct profile_map *map);

/* These take a number of `from`, copy the entry if necessary, and return its number in `to`. */
uint32_t profile_map_string(struct profile_map *map, uint32_t string);
uint32_t profile_map_module(struct profile_map *map, uint32_t number);
uint32_t profile_map_frame(struct profile_map *map, uint32_t number);
uint32_t profile_map_stack(struct profile_map *map, uint32_t number);

/* Copies what the row refers to, and changes the row's numbers to those of `to`. */
void profile_map_row(struct profile_map *map, struct row *row);

/* Appends a copy of one of the rows of `from`, with its counters, to `to`. */
void profile_map_add_row(struct profile_map *map, const struct row *row, size_t counter_count);
