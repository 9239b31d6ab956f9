#include "store/blocks/rows_codec.h"

#include "base/clock.h"
#include "store/blocks/coding.h"

/* Rows are sorted by stack, task and slice. Each is a step from the last that shares the rest. */
enum {
	TASK_SERIES,
	TASK_PID,
	TASK_TID,
	TASK_MARKS,
	ROW_STACK,
	ROW_TASK, /* with `mixed` in the lowest bit */
	ROW_SLICE,
	ROW_SAMPLES,
	ROW_WEIGHT,
	ROWS_COLUMN_COUNT,
};

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct row *left = a, *right = b;

	return COMPARE(left->stack, right->stack) ?: COMPARE(left->task, right->task) ?: COMPARE(left->slice, right->slice);
}

static void encode_tasks(const struct piece_table *table, struct dictionary_writer *series,
			 struct buf *columns)
{
	int64_t last_pid = 0;

	vec_each(task, &table->tasks) {
		buf_add_uleb(&columns[TASK_SERIES], dictionary_add_series(series, task));
		buf_add_sleb(&columns[TASK_PID], task->pid - last_pid);
		buf_add_sleb(&columns[TASK_TID], task->tid ? (int64_t)task->tid - task->pid : 0);
		buf_add_uleb(&columns[TASK_MARKS], (uint64_t)task->marks << 1 | !task->tid);
		last_pid = task->pid;
	}
}

void rows_encode(const struct piece_table *table, const struct metadata *metadata,
		 struct dictionary_writer *series, struct dictionary_writer *stacks,
		 struct buf *out, struct buf *counters_out)
{
	struct buf columns[ROWS_COLUMN_COUNT] = {}, counters[METADATA_MAX_COUNTERS] = {};
	autovec VEC(struct row) rows = {};
	struct row last = {};

	encode_tasks(table, series, columns);
	vec_reserve(&rows, table->rows.len);
	vec_each(row, &table->rows) {
		vec_push(&rows, *row);
		vec_last(&rows).stack = dictionary_add_stack(stacks, row->stack);
	}
	vec_sort(&rows, compare_rows, NULL);
	vec_each(row, &rows) {
		bool is_same_stack = row->stack == last.stack,
		     is_same_task = is_same_stack && row->task == last.task;

		buf_add_uleb(&columns[ROW_STACK], row->stack - last.stack);
		buf_add_uleb(&columns[ROW_TASK],
			     (uint64_t)(row->task - (is_same_stack ? last.task : 0)) << 1 |
				     row->mixed);
		buf_add_uleb(&columns[ROW_SLICE], row->slice - (is_same_task ? last.slice : 0));
		buf_add_uleb(&columns[ROW_SAMPLES], row->samples);
		buf_add_sleb(&columns[ROW_WEIGHT],
			     (int64_t)(row->weight - row->samples * metadata->period));
		for (size_t i = 0; i < metadata->counters.len; i++)
			buf_add_uleb(&counters[i],
				     table->counter_values.at[row->first_counter + i]);
		last = *row;
	}
	buf_add_uleb(out, table->slice_ns);
	add_columns(out, columns, ROWS_COLUMN_COUNT);
	add_columns(counters_out, counters, metadata->counters.len);
}

/* Returns which of the tasks are wanted. */
static u32_vec decode_tasks(struct cursor *columns, const struct rows_context *context,
			    struct piece_table *table)
{
	u32_vec is_wanted = {};
	uint32_t pid = 0;

	while (columns[TASK_SERIES].left) {
		uint32_t series =
			take_number(&columns[TASK_SERIES], dict_count(&context->series->tasks));

		if (columns[TASK_SERIES].failed)
			break;

		struct task task = *profile_task(context->series, series);
		uint64_t marks = cursor_uleb(&columns[TASK_MARKS]),
			 step = cursor_sleb(&columns[TASK_TID]);

		task.pid = pid += cursor_sleb(&columns[TASK_PID]);
		task.tid = marks & 1 ? 0 : pid + step;
		task.marks = marks >> 1;
		vec_push(&table->tasks, task);
		vec_push(&is_wanted, !context->wanted_series || context->wanted_series[series]);
	}
	return is_wanted;
}

/* Adds it to the last row if the two differ only in their amounts. */
static inline void add_row(struct piece_table *table, struct row row, const uint64_t *counters,
			   size_t counter_count)
{
	struct row *last = table->rows.len ? &vec_last(&table->rows) : NULL;

	if (last && rows_are_alike(last, &row)) {
		last->samples += row.samples;
		last->weight += row.weight;
		for (size_t i = 0; i < counter_count; i++)
			table->counter_values.at[last->first_counter + i] += counters[i];
		return;
	}
	row.first_counter = counter_count ? table->counter_values.len : 0;
	for (size_t i = 0; i < counter_count; i++)
		vec_push(&table->counter_values, counters[i]);
	vec_push(&table->rows, row);
}

bool rows_decode(struct cursor *from, struct cursor *counters, const struct metadata *metadata,
		 const struct rows_context *context, struct piece_table *table)
{
	struct cursor columns[ROWS_COLUMN_COUNT], counts[METADATA_MAX_COUNTERS];
	size_t counter_count = counters ? metadata->counters.len : 0;
	uint64_t slice_ns = cursor_uleb(from), stack = 0, task = 0, slice = 0;

	if (slice_ns < MILLISECOND || context->piece_length % slice_ns)
		return false;
	table->slice_ns = context->without_time ? context->piece_length : (int64_t)slice_ns;
	take_columns(from, columns, ROWS_COLUMN_COUNT);
	take_columns(counters, counts, counter_count);
	if (context->skips_rows)
		return !from->failed;

	autovec u32_vec is_wanted = decode_tasks(columns, context, table);
	uint64_t slice_count = context->piece_length / slice_ns;

	/* As variables of their own, these can stay in registers. */
	struct cursor stacks = columns[ROW_STACK], tasks = columns[ROW_TASK],
		      slices = columns[ROW_SLICE], all_samples = columns[ROW_SAMPLES],
		      weights = columns[ROW_WEIGHT];
	const bool *wanted_stacks = context->wanted_stacks;
	uint64_t stack_count = context->stack_count;

	/* Without their counters, all rows share these zeroes. */
	vec_grow_to(&table->counter_values, METADATA_MAX_COUNTERS - 1);
	while (stacks.left) {
		uint64_t stack_step = cursor_uleb(&stacks), task_step = cursor_uleb(&tasks);

		stack += stack_step;
		task = (stack_step ? 0 : task) + (task_step >> 1);
		slice = (stack_step || task_step >> 1 ? 0 : slice) + cursor_uleb(&slices);
		if (stack >= stack_count || task >= is_wanted.len || slice >= slice_count)
			return false;

		uint64_t samples = cursor_uleb(&all_samples), values[METADATA_MAX_COUNTERS];
		int64_t more_weight = cursor_sleb(&weights);

		for (size_t i = 0; i < counter_count; i++)
			values[i] = cursor_uleb(&counts[i]);
		if (is_wanted.at[task] && (!wanted_stacks || wanted_stacks[stack]))
			add_row(table,
				(struct row){ stack, context->without_time ? 0 : slice, task, 0, 0,
					      task_step & 1, 0, samples,
					      samples * metadata->period + more_weight },
				values, counter_count);
	}
	for (size_t i = 0; i < ROW_STACK + counter_count; i++)
		if ((i < ROW_STACK ? columns[i] : counts[i - ROW_STACK]).failed)
			return false;
	return !stacks.failed && !tasks.failed && !slices.failed && !all_samples.failed &&
	       !weights.failed;
}
