/* Rows for one table, in ClickHouse's Native format. Cells are added in the columns' order. */
#pragma once

#include "base/buf.h"
#include "store/clickhouse/tables.h"

#define MAX_COLUMNS 24

struct block {
	const struct fleet_table *table;
	struct block_column {
		struct buf cells, items; /* an array's cell is where its items end */
		size_t width;
	} columns[MAX_COLUMNS];
	size_t column_count, next_column, row_count;
};

void block_init(struct block *block, enum fleet_table_number table);
void block_free(struct block *block);

void block_add_numbers(struct block *block, const uint64_t *cells, size_t count);
void block_add_text(struct block *block, const char *text);
void block_add_array(struct block *block, const void *words, size_t count);

#define block_add(block, ...)                                 \
	block_add_numbers(block, (uint64_t[]){ __VA_ARGS__ }, \
			  sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

void block_encode(const struct block *block, struct buf *out);
