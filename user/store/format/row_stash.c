/* A row is a series of LEB128 numbers. The first is the distance to its stack's row before. */
#include "store/format/row_stash.h"

#include "base/cursor.h"

void row_stash_take(struct row_stash *stash, struct profile *profile, size_t counter_count)
{
	struct buf *bytes = &stash->bytes;

	stash->counter_count = counter_count;
	vec_each(row, &profile->rows) {
		uint64_t *last = vec_grow_to(&stash->last_of_stack, row->stack);
		uint64_t place = bytes->len + 1;

		buf_add_uleb(bytes, *last ? place - *last : 0);
		buf_add_uleb(bytes, row->slice);
		buf_add_uleb(bytes, row->task);
		buf_add_uleb(bytes, row->site);
		buf_add_uleb(bytes, (uint64_t)row->cpu << 1 | row->mixed);
		buf_add_uleb(bytes, row->samples);
		buf_add_uleb(bytes, row->weight);
		for (size_t i = 0; i < counter_count; i++)
			buf_add_uleb(bytes, profile->counter_values.at[row->first_counter + i]);
		*last = place;
	}
	vec_free(&profile->rows);
	vec_free(&profile->counter_values);
}

static struct row read_row(struct cursor *bytes)
{
	struct row row = { .slice = cursor_uleb(bytes) };

	row.task = cursor_uleb(bytes);
	row.site = cursor_uleb(bytes);

	uint64_t cpu_and_mixed = cursor_uleb(bytes);

	row.cpu = cpu_and_mixed >> 1;
	row.mixed = cpu_and_mixed & 1;
	row.samples = cursor_uleb(bytes);
	row.weight = cursor_uleb(bytes);
	return row;
}

void row_stash_read(const struct row_stash *stash, uint32_t stack, row_vec *rows, u64_vec *counters)
{
	uint64_t place = stack < stash->last_of_stack.len ? stash->last_of_stack.at[stack] : 0;

	rows->len = counters->len = 0;
	while (place) {
		struct cursor bytes =
			cursor_from(cursor_over(stash->bytes.at, stash->bytes.len), place - 1);
		uint64_t distance = cursor_uleb(&bytes);
		struct row row = read_row(&bytes);

		row.stack = stack;
		row.first_counter = counters->len;
		vec_push(rows, row);
		for (size_t i = 0; i < stash->counter_count; i++)
			vec_push(counters, cursor_uleb(&bytes));
		place = distance ? place - distance : 0;
	}
}

void row_stash_free(struct row_stash *stash)
{
	vec_free(&stash->bytes);
	vec_free(&stash->last_of_stack);
}
