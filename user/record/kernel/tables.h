/*
 * Finds room in the kernel for unwind tables. They are kept in array maps, called arenas, which BPF
 * reaches through a map of maps. Adding an arena waits for an RCU grace period, so small tables
 * share one, and most go in without a wait.
 */
#pragma once

#include "base/cursor.h"
#include "record/kernel/sampler.h"

struct table_place {
	uint32_t arena, first_cell, cells; /* `cells` is 0 if there is no table */
};

struct arena {
	int fd;
	uint32_t cells;			/* 0 if this arena's number is free */
	VEC(struct table_place) tables; /* in the order of their cells */
};

struct tables {
	const struct sampler *sampler;
	VEC(struct arena) arenas;
	uint64_t bytes, max_bytes;
	bool was_short; /* set when a table finds no room */
};

/*
 * Copies a table into an arena, and says where it is. Returns 0 or a negative errno, which is
 * -ENOSPC if the arenas would take more than max_bytes.
 */
int tables_add(struct tables *tables, struct cursor table, struct table_place *added);

/* Frees the table's cells, and its arena if that is then empty. BPF must be done with the table. */
void tables_remove(struct tables *tables, struct table_place *place);
void tables_free(struct tables *tables);
