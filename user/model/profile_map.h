/* Copies from one profile to another, with only what is asked for. */
#pragma once

#include "model/profile.h"

/* The vectors give the copy of each of `from`'s numbers, plus one. */
struct profile_map {
	const struct profile *from;
	struct profile *to;
	u32_vec strings, modules, frames, stacks, sites, tasks;
	u32_vec scratch;
};

void profile_map_free(struct profile_map *map);

uint32_t profile_map_string(struct profile_map *map, uint32_t string);
uint32_t profile_map_module(struct profile_map *map, uint32_t number);
uint32_t profile_map_frame(struct profile_map *map, uint32_t number);
uint32_t profile_map_stack(struct profile_map *map, uint32_t number);

/* Changes the row's numbers to those of the copies. */
void profile_map_row(struct profile_map *map, struct row *row);
void profile_map_add_row(struct profile_map *map, const struct row *row, size_t counter_count);
