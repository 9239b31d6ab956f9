#include "store/format/columns.h"

struct encoder {
	const struct metadata *metadata;
	const struct profile *profile;
	struct encoded_rows *encoded;
	struct dict strings;
	u32_vec number_of_site, number_of_task;
	row_vec rows; /* of the current line */
	u64_vec counters;
	u32_vec task_of_slice, site_of_leaf; /* the last of each */
	u32_vec module_of_name;		     /* plus one, so that 0 is a name not seen yet */
	uint64_t frames_written, last_switch;
};

static void add_string(struct encoder *encoder, enum column column, uint32_t string)
{
	const char *text = profile_string(encoder->profile, string);
	uint32_t known = dict_count(&encoder->strings);
	uint32_t number = dict_add_text(&encoder->strings, text);

	if (number == known)
		buf_add(&encoder->encoded->columns[COLUMN_STRINGS], text, strlen(text) + 1);
	buf_add_uleb(&encoder->encoded->columns[column], number);
}

static void add_modules(struct encoder *encoder)
{
	for (uint32_t i = 0; i < dict_count(&encoder->profile->modules); i++) {
		const struct module *module = dict_key(&encoder->profile->modules, i);

		add_string(encoder, COLUMN_MODULES, module->path);
		add_string(encoder, COLUMN_MODULES, module->build_id);
	}
}

static int compare_sites(const void *a, const void *b, void *sites)
{
	const struct site *left = dict_key(sites, *(const uint32_t *)a);
	const struct site *right = dict_key(sites, *(const uint32_t *)b);

	return COMPARE(left->module, right->module) ?: COMPARE(left->address, right->address);
}

static int compare_tasks(const void *a, const void *b, void *tasks)
{
	const struct task *left = dict_key(tasks, *(const uint32_t *)a);
	const struct task *right = dict_key(tasks, *(const uint32_t *)b);

	return COMPARE(left->pid, right->pid) ?: COMPARE(left->tid, right->tid);
}

/* Returns the dictionary's numbers in sorted order. `places` gets each number's position in it. */
static u32_vec sorted_numbers(const struct dict *dict, __compar_d_fn_t compare, u32_vec *places)
{
	u32_vec order = {};

	for (uint32_t i = 0; i < dict_count(dict); i++)
		vec_push(&order, i);
	vec_sort(&order, compare, dict);
	for (uint32_t place = 0; place < order.len; place++)
		*vec_grow_to(places, order.at[place]) = place;
	return order;
}

static void add_sites(struct encoder *encoder)
{
	const struct dict *sites = &encoder->profile->sites;
	autovec u32_vec order = sorted_numbers(sites, compare_sites, &encoder->number_of_site);
	struct buf *columns = encoder->encoded->columns;
	struct site last = {};

	vec_each(number, &order) {
		const struct site *site = dict_key(sites, *number);

		buf_add_uleb(&columns[COLUMN_SITE_MODULE], site->module);
		buf_add_sleb(&columns[COLUMN_SITE_ADDRESS],
			     (int64_t)(site->address - last.address));
		add_string(encoder, COLUMN_SITE_FILE, site->file);
		buf_add_sleb(&columns[COLUMN_SITE_LINE], (int64_t)site->line - last.line);
		last = *site;
	}
}

static void add_tasks(struct encoder *encoder)
{
	const struct dict *tasks = &encoder->profile->tasks;
	autovec u32_vec order = sorted_numbers(tasks, compare_tasks, &encoder->number_of_task);
	uint32_t last_pid = 0;

	vec_each(number, &order) {
		const struct task *task = dict_key(tasks, *number);

		buf_add_uleb(&encoder->encoded->columns[COLUMN_TASK_PID], task->pid - last_pid);
		buf_add_sleb(&encoder->encoded->columns[COLUMN_TASK_TID],
			     (int64_t)task->tid - task->pid);
		add_string(encoder, COLUMN_TASK_CGROUP, task->cgroup);
		buf_add_uleb(&encoder->encoded->columns[COLUMN_TASK_PROGRAM], task->program);
		last_pid = task->pid;
	}
}

/* A name nearly always stays in one module, so only its first module and any change are written. */
static void add_frame_modules(struct encoder *encoder, struct stack stack)
{
	for (size_t i = 0; i < stack.depth; i++, encoder->frames_written++) {
		const struct stack_frame *frame = profile_frame(encoder->profile, stack.frames[i]);
		uint32_t *current = vec_grow_to(&encoder->module_of_name, frame->text);

		if (!*current) {
			buf_add_uleb(&encoder->encoded->columns[COLUMN_NAME_MODULES],
				     frame->module);
		} else if (*current != frame->module + 1) {
			struct buf *switches = &encoder->encoded->columns[COLUMN_MODULE_SWITCHES];

			buf_add_uleb(switches, encoder->frames_written - encoder->last_switch);
			buf_add_uleb(switches, frame->module);
			encoder->last_switch = encoder->frames_written;
		}
		*current = frame->module + 1;
	}
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct encoder *encoder = context;
	const struct row *left = a, *right = b;
	const uint32_t *sites = encoder->number_of_site.at;

	return COMPARE(left->slice, right->slice) ?: COMPARE(left->task, right->task) ?:
	       COMPARE((int)left->cpu, (int)right->cpu) ?:
	       COMPARE(sites[left->site], sites[right->site]) ?: left->mixed - right->mixed;
}

static void sort_and_join_rows(struct encoder *encoder)
{
	uint64_t *counters = encoder->counters.at;
	row_vec *rows = &encoder->rows;
	struct row *last = rows->at;

	vec_sort(rows, compare_rows, encoder);
	for (struct row *row = last + 1; row < rows->at + rows->len; row++) {
		if (!rows_are_alike(last, row)) {
			*++last = *row;
			continue;
		}
		last->samples += row->samples;
		last->weight += row->weight;
		for (size_t i = 0; i < encoder->metadata->counters.len; i++)
			counters[last->first_counter + i] += counters[row->first_counter + i];
	}
	rows->len = last + 1 - rows->at;
}

static void add_row(struct encoder *encoder, const struct row *row, uint32_t *last_site)
{
	struct buf *columns = encoder->encoded->columns;
	int64_t site = encoder->number_of_site.at[row->site];
	int64_t task = encoder->number_of_task.at[row->task];
	uint32_t *last_task = vec_grow_to(&encoder->task_of_slice, row->slice);

	buf_add_uleb(&columns[COLUMN_ROW_SLICE],
		     row->slice - (row > encoder->rows.at ? row[-1].slice : 0));
	buf_add_sleb(&columns[COLUMN_ROW_TASK], task - *last_task);
	buf_add_uleb(&columns[COLUMN_ROW_CPU], row->cpu);
	buf_add_sleb(&columns[COLUMN_ROW_SITE], site - *last_site);
	buf_add_uleb(&columns[COLUMN_ROW_MIXED], row->mixed);
	buf_add_uleb(&columns[COLUMN_ROW_SAMPLES], row->samples);
	buf_add_sleb(&columns[COLUMN_ROW_WEIGHT],
		     (int64_t)(row->weight - row->samples * encoder->metadata->period));
	for (size_t i = 0; i < encoder->metadata->counters.len; i++)
		buf_add_uleb(&columns[COLUMN_ROW_FIRST_COUNTER + i],
			     encoder->counters.at[row->first_counter + i]);
	*last_site = site;
	*last_task = task;
}

static void add_line(struct encoder *encoder, uint32_t number)
{
	const struct profile *profile = encoder->profile;
	struct stack stack = profile_stack(profile, number);
	uint32_t leaf = profile_frame(profile, stack.frames[stack.depth - 1])->text;
	size_t length;
	bool is_in_kernel = frame_name_kind(profile_string(profile, leaf), &length) == FRAME_KERNEL;
	struct encoded_line line = { number };

	sort_and_join_rows(encoder);
	vec_each(row, &encoder->rows) {
		struct slice_samples *slice = vec_grow_to(&encoder->encoded->slices, row->slice);

		add_row(encoder, row, vec_grow_to(&encoder->site_of_leaf, leaf));
		*(is_in_kernel ? &slice->kernel : &slice->user) += row->samples;
		line.weight += row->weight;
	}
	add_frame_modules(encoder, stack);
	buf_add_uleb(&encoder->encoded->columns[COLUMN_LINE_ROWS], encoder->rows.len);
	vec_push(&encoder->encoded->lines, line);
}

void columns_encode(const struct metadata *metadata, const struct profile *profile,
		    const struct row_stash *stash, struct encoded_rows *encoded)
{
	struct encoder encoder = { metadata, profile, encoded };
	autovec u32_vec stacks = {};

	add_modules(&encoder);
	add_sites(&encoder);
	add_tasks(&encoder);
	for (uint32_t stack = 0; stack < stash->last_of_stack.len; stack++)
		if (stash->last_of_stack.at[stack])
			vec_push(&stacks, stack);
	profile_sort_stacks(profile, &stacks);
	vec_each(stack, &stacks) {
		row_stash_read(stash, *stack, &encoder.rows, &encoder.counters);
		add_line(&encoder, *stack);
	}

	dict_free(&encoder.strings);
	vec_free(&encoder.number_of_site);
	vec_free(&encoder.number_of_task);
	vec_free(&encoder.rows);
	vec_free(&encoder.counters);
	vec_free(&encoder.task_of_slice);
	vec_free(&encoder.site_of_leaf);
	vec_free(&encoder.module_of_name);
}
