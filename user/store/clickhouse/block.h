/*
 * Collects rows for one INSERT, in ClickHouse's Native format. Add the cells of a row in the order
 * of the table's columns. The next row starts by itself after the last column.
 */
#pragma once

#include "base/buf.h"
#include "store/clickhouse/tables.h"

#define MAX_COLUMNS 24

struct block {
	const struct fleet_table *table;
	struct block_column {
		struct buf cells, items; /* for an array, the cell is the end offset of its items */
		size_t width;
	} columns[MAX_COLUMNS];
	size_t column_count, next_column, row_count;
};

void block_init(struct block *block, enum fleet_table_number table);

/* Removes all rows. The block can then be filled again. */
void block_free(struct block *block);

/* These fill the next columns. An array's items are 64-bit numbers. */
void block_add_numbers(struct block *block, const uint64_t *cells, size_t count);
void block_add_text(struct block *block, const char *text);
void block_add_bytes(struct block *block, const void *bytes, size_t size);
void block_add_array(struct block *block, const void *words, size_t count);

/* Fills as many numeric columns as it is given arguments. */
#define block_add(block, ...)                                 \
	block_add_numbers(block, (uint64_t[]){ __VA_ARGS__ }, \
			  sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

/* Returns the columns' names, with commas between them. The caller frees the text. */
char *block_column_names(const struct block *block);

/* Appends the block to `out`, as the body of an INSERT. */
void block_encode(const struct block *block, struct buf *out);
