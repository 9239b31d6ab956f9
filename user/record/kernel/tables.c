#include "record/kernel/tables.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>

#define CELL_SIZE sizeof(union unwind_cell)
#define SHARED_ARENA_CELLS ((1U << 20) / CELL_SIZE)

/* Finds the first gap with room for place->cells, and the position of the table that follows it. */
static bool find_gap(const struct arena *arena, struct table_place *place, size_t *position)
{
	place->first_cell = 0;
	for (*position = 0; *position < arena->tables.len; ++*position) {
		const struct table_place *next = &arena->tables.at[*position];

		if (next->first_cell - place->first_cell >= place->cells)
			return true;
		place->first_cell = next->first_cell + next->cells;
	}
	return arena->cells - place->first_cell >= place->cells;
}

static int add_arena(struct tables *tables, uint32_t cells, uint32_t *number)
{
	for (*number = 0; vec_grow_to(&tables->arenas, *number)->cells;)
		++*number;
	if (*number >= MAX_ARENAS || tables->bytes + cells * CELL_SIZE > tables->max_bytes) {
		tables->was_short = true;
		return -ENOSPC;
	}

	autoclose int fd = sampler_create_arena(cells);
	int error =
		fd < 0 ? fd : bpf_map_update_elem(tables->sampler->arenas, number, &fd, BPF_ANY);

	if (error)
		return error;
	tables->arenas.at[*number] = (struct arena){ take_fd(&fd), cells };
	tables->bytes += cells * CELL_SIZE;
	return 0;
}

static int copy_in(const struct arena *arena, const struct table_place *place, const void *table)
{
	size_t size = (place->first_cell + place->cells) * CELL_SIZE;
	union unwind_cell *cells =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, arena->fd, 0);

	if (cells == MAP_FAILED)
		return -errno;
	memcpy(cells + place->first_cell, table, place->cells * CELL_SIZE);
	munmap(cells, size);
	return 0;
}

int tables_add(struct tables *tables, struct cursor table, struct table_place *added)
{
	struct table_place place = { .cells = table.left / CELL_SIZE };
	size_t position = 0;
	int error = place.cells ? 0 : -EINVAL;

	while (place.arena < tables->arenas.len &&
	       !find_gap(&tables->arenas.at[place.arena], &place, &position))
		place.arena++;
	if (!error && place.arena == tables->arenas.len) {
		place.first_cell = position = 0;
		error = add_arena(tables, MAX(place.cells, SHARED_ARENA_CELLS), &place.arena);
	}
	if (error || (error = copy_in(&tables->arenas.at[place.arena], &place, table.at)))
		return error;

	struct arena *arena = &tables->arenas.at[place.arena];

	vec_push(&arena->tables, place);
	memmove(arena->tables.at + position + 1, arena->tables.at + position,
		(arena->tables.len - 1 - position) * sizeof(place));
	arena->tables.at[position] = *added = place;
	return 0;
}

static void close_arena(struct tables *tables, struct arena *arena)
{
	if (arena->cells)
		close(arena->fd);
	tables->bytes -= arena->cells * CELL_SIZE;
	vec_free(&arena->tables);
	*arena = (struct arena){};
}

void tables_remove(struct tables *tables, struct table_place *place)
{
	if (!place->cells || place->arena >= tables->arenas.len)
		return;

	struct arena *arena = &tables->arenas.at[place->arena];
	size_t kept = 0;

	vec_each(table, &arena->tables)
		if (table->first_cell != place->first_cell)
			arena->tables.at[kept++] = *table;
	arena->tables.len = kept;
	if (!kept) {
		bpf_map_delete_elem(tables->sampler->arenas, &place->arena);
		close_arena(tables, arena);
	}
	place->cells = 0;
}

void tables_free(struct tables *tables)
{
	vec_each(arena, &tables->arenas)
		close_arena(tables, arena);
	vec_free(&tables->arenas);
}
