#include "symbolizer/index/unwind_table.h"

#define PAGE_SIZE_BYTES (1U << UNWIND_PAGE_BITS)
/* This covers 2 GiB of code. Beyond that, the list of pages alone would take megabytes. */
#define MAX_PAGES (1U << 19)
#define NO_RULE 0

struct encoder {
	u32_vec pages, rows;
	uint64_t first_page;
	uint32_t rule;
};

/* Starts every page up to the one that holds the offset, each with a row for the current rule. */
static void open_pages(struct encoder *encoder, uint64_t offset)
{
	while (encoder->first_page + encoder->pages.len <= offset >> UNWIND_PAGE_BITS) {
		vec_push(&encoder->pages, encoder->rows.len);
		vec_push(&encoder->rows, encoder->rule);
	}
}

static void set_rule(struct encoder *encoder, uint64_t offset, uint32_t rule)
{
	uint32_t in_page = offset % PAGE_SIZE_BYTES;

	if (rule == encoder->rule)
		return;
	open_pages(encoder, offset);
	if (encoder->rows.len && vec_last(&encoder->rows) >> UNWIND_RULE_BITS == in_page)
		encoder->rows.len--;
	vec_push(&encoder->rows, in_page << UNWIND_RULE_BITS | rule);
	encoder->rule = rule;
}

static uint32_t add_cells(struct buf *table, const u32_vec *words)
{
	uint32_t first_cell = table->len / sizeof(union unwind_cell);

	buf_add(table, words->at, words->len * sizeof(*words->at));
	while (table->len % sizeof(union unwind_cell))
		buf_add_char(table, 0);
	return first_cell;
}

void unwind_table_encode(const struct dict *rules, const span_vec *spans, struct buf *table,
			 struct unwind_layout *layout)
{
	struct encoder encoder = { .first_page =
					   spans->len ? spans->at->start >> UNWIND_PAGE_BITS : 0 };

	for (size_t i = 0; i < spans->len; i++) {
		uint64_t end = span_end(&spans->at[i]);

		if ((end >> UNWIND_PAGE_BITS) - encoder.first_page >= MAX_PAGES)
			break;
		set_rule(&encoder, spans->at[i].start, spans->at[i].value);
		if (i + 1 == spans->len || spans->at[i + 1].start != end)
			set_rule(&encoder, end, NO_RULE);
	}
	layout->first_page = encoder.first_page;
	layout->page_count = encoder.pages.len;
	vec_push(&encoder.pages, encoder.rows.len);

	for (uint32_t i = 0; i < MIN(dict_count(rules), 1U << UNWIND_RULE_BITS); i++)
		buf_add(table, dict_key(rules, i), sizeof(struct unwind_rule));
	layout->pages_cell = add_cells(table, &encoder.pages);
	layout->rows_cell = add_cells(table, &encoder.rows);
	vec_free(&encoder.pages);
	vec_free(&encoder.rows);
}
