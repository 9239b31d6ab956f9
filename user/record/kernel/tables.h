/*
 * Room in the kernel for unwind tables. Adding a map to BPF's map of arenas waits
 * for an RCU grace period, so small tables share an arena, and go in at once.
 */
#pragma once

#include "base/cursor.h"
#include "record/kernel/sampler.h"

struct table_place {
	uint32_t arena, first_cell, cells; /* no cells if there is no table */
};

struct arena {
	int fd;
	uint32_t cells;			/* 0 if the number is free */
	VEC(struct table_place) tables; /* sorted */
};

struct tables {
	const struct sampler *sampler;
	VEC(struct arena) arenas;
	uint64_t bytes, max_bytes;
	bool was_short; /* a table found no room */
};

/* Copies a table into an arena. -ENOSPC if that would pass the limit. */
int tables_add(struct tables *tables, struct cursor table, struct table_place *added);

/* No program may still be reading the table. */
void tables_remove(struct tables *tables, struct table_place *place);
void tables_free(struct tables *tables);
