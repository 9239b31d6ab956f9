#include "model/profile_map.h"

void profile_map_free(struct profile_map *map)
{
	vec_free(&map->strings);
	vec_free(&map->modules);
	vec_free(&map->frames);
	vec_free(&map->stacks);
	vec_free(&map->sites);
	vec_free(&map->tasks);
	vec_free(&map->scratch);
}

uint32_t profile_map_string(struct profile_map *map, uint32_t string)
{
	uint32_t *copy = vec_grow_to(&map->strings, string);

	if (!*copy)
		*copy = 1 + dict_add(&map->to->strings, profile_string(map->from, string),
				     dict_key_size(&map->from->strings, string));
	return *copy - 1;
}

uint32_t profile_map_module(struct profile_map *map, uint32_t number)
{
	uint32_t *copy = vec_grow_to(&map->modules, number);

	if (!*copy) {
		struct module module = *profile_module(map->from, number);

		module.path = profile_map_string(map, module.path);
		module.build_id = profile_map_string(map, module.build_id);
		*copy = 1 + profile_intern(&map->to->modules, module);
	}
	return *copy - 1;
}

uint32_t profile_map_frame(struct profile_map *map, uint32_t number)
{
	uint32_t *copy = vec_grow_to(&map->frames, number);

	if (!*copy) {
		struct stack_frame frame = *profile_frame(map->from, number);

		frame.text = profile_map_string(map, frame.text);
		frame.module = profile_map_module(map, frame.module);
		*copy = 1 + profile_intern(&map->to->frames, frame);
	}
	return *copy - 1;
}

uint32_t profile_map_stack(struct profile_map *map, uint32_t number)
{
	uint32_t *copy = vec_grow_to(&map->stacks, number);

	if (!*copy) {
		struct stack stack = profile_stack(map->from, number);

		vec_reserve(&map->scratch, stack.depth);
		for (size_t i = 0; i < stack.depth; i++)
			map->scratch.at[i] = profile_map_frame(map, stack.frames[i]);
		*copy = 1 +
			dict_add(&map->to->stacks, map->scratch.at, stack.depth * sizeof(uint32_t));
	}
	return *copy - 1;
}

static uint32_t map_site(struct profile_map *map, uint32_t number)
{
	uint32_t *copy = vec_grow_to(&map->sites, number);

	if (!*copy) {
		struct site site = *profile_site(map->from, number);

		site.module = profile_map_module(map, site.module);
		site.file = profile_map_string(map, site.file);
		*copy = 1 + profile_intern(&map->to->sites, site);
	}
	return *copy - 1;
}

static uint32_t map_task(struct profile_map *map, uint32_t number)
{
	uint32_t *copy = vec_grow_to(&map->tasks, number);

	if (!*copy) {
		struct task task = *profile_task(map->from, number);

		task.cgroup = profile_map_string(map, task.cgroup);
		task.program = profile_map_module(map, task.program);
		task.owner = profile_map_string(map, task.owner);
		*copy = 1 + profile_intern(&map->to->tasks, task);
	}
	return *copy - 1;
}

void profile_map_row(struct profile_map *map, struct row *row)
{
	row->stack = profile_map_stack(map, row->stack);
	row->site = map_site(map, row->site);
	row->task = map_task(map, row->task);
}

void profile_map_add_row(struct profile_map *map, const struct row *row, size_t counter_count)
{
	struct row copy = *row;

	profile_map_row(map, &copy);
	profile_add_row(map->to, copy, profile_counters(map->from, row), counter_count);
}
