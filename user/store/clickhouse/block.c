#include "store/clickhouse/block.h"

#include "base/text.h"

static size_t width_of(const char *type)
{
	return starts_with(type, "UInt") ? strtoul(type + strlen("UInt"), NULL, 10) / 8
	       : streq(type, "DateTime") ? sizeof(uint32_t)
					 : sizeof(uint64_t);
}

void block_init(struct block *block, enum fleet_table_number table)
{
	*block = (struct block){ &fleet_tables[table] };
	for (const struct fleet_column *column = block->table->columns; column->name; column++)
		block->columns[block->column_count++].width = width_of(column->type);
}

void block_free(struct block *block)
{
	for (size_t i = 0; i < block->column_count; i++) {
		vec_free(&block->columns[i].cells);
		vec_free(&block->columns[i].items);
	}
	block->row_count = 0;
}

static struct block_column *next_column(struct block *block)
{
	struct block_column *column = &block->columns[block->next_column++];

	if (block->next_column == block->column_count) {
		block->next_column = 0;
		block->row_count++;
	}
	return column;
}

void block_add_numbers(struct block *block, const uint64_t *cells, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct block_column *column = next_column(block);

		/*
		 * Copying all 8 bytes is one instruction. The low bytes come first, so cut off the
		 * rest.
		 */
		buf_add(&column->cells, &cells[i], sizeof(*cells));
		column->cells.len -= sizeof(*cells) - column->width;
	}
}

static void add_string(struct buf *out, const char *text)
{
	buf_add_uleb(out, strlen(text));
	buf_add_text(out, text);
}

void block_add_text(struct block *block, const char *text)
{
	block_add_bytes(block, text, strlen(text));
}

void block_add_bytes(struct block *block, const void *bytes, size_t size)
{
	struct buf *cells = &next_column(block)->cells;

	buf_add_uleb(cells, size);
	buf_add(cells, bytes, size);
}

void block_add_array(struct block *block, const void *words, size_t count)
{
	struct buf *items = &block->columns[block->next_column].items;

	buf_add(items, words, count * sizeof(uint64_t));
	block_add(block, items->len / sizeof(uint64_t));
}

char *block_column_names(const struct block *block)
{
	struct buf names = {};

	for (size_t i = 0; i < block->column_count; i++)
		buf_printf(&names, "%s%s", i ? ", " : "", block->table->columns[i].name);
	return names.at;
}

void block_encode(const struct block *block, struct buf *out)
{
	buf_add_uleb(out, block->column_count);
	buf_add_uleb(out, block->row_count);
	for (size_t i = 0; i < block->column_count; i++) {
		const struct block_column *column = &block->columns[i];

		add_string(out, block->table->columns[i].name);
		add_string(out, block->table->columns[i].type);
		buf_add(out, column->cells.at, column->cells.len);
		buf_add(out, column->items.at, column->items.len);
	}
}
