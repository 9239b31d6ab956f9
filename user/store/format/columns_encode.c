#include "store/format/columns.h"

struct encoder {
	const struct metadata *metadata;
	struct profile *profile;
	struct buf *text, *columns;
	struct dict strings;
	u32_vec line_of_stack, number_of_site, number_of_task;
	u32_vec module_of_name; /* plus one, so that 0 is a name not seen yet */
	uint64_t frames_written, last_switch;
};

static void add_string(struct encoder *encoder, enum column column, uint32_t string)
{
	const char *text = profile_string(encoder->profile, string);
	uint32_t known = dict_count(&encoder->strings);
	uint32_t number = dict_add_text(&encoder->strings, text);

	if (number == known)
		buf_add(&encoder->columns[COLUMN_STRINGS], text, strlen(text) + 1);
	buf_add_uleb(&encoder->columns[column], number);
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
	struct buf *columns = encoder->columns;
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

		buf_add_uleb(&encoder->columns[COLUMN_TASK_PID], task->pid - last_pid);
		buf_add_sleb(&encoder->columns[COLUMN_TASK_TID], (int64_t)task->tid - task->pid);
		add_string(encoder, COLUMN_TASK_CGROUP, task->cgroup);
		buf_add_uleb(&encoder->columns[COLUMN_TASK_PROGRAM], task->program);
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
			buf_add_uleb(&encoder->columns[COLUMN_NAME_MODULES], frame->module);
		} else if (*current != frame->module + 1) {
			struct buf *switches = &encoder->columns[COLUMN_MODULE_SWITCHES];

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
	const uint32_t *lines = encoder->line_of_stack.at, *sites = encoder->number_of_site.at;

	return COMPARE(lines[left->stack], lines[right->stack]) ?: COMPARE(left->slice, right->slice) ?:
	       COMPARE(left->task, right->task) ?: COMPARE((int)left->cpu, (int)right->cpu) ?:
	       COMPARE(sites[left->site], sites[right->site]) ?: left->mixed - right->mixed;
}

static void sort_and_join_rows(struct encoder *encoder)
{
	struct profile *profile = encoder->profile;
	uint64_t *counters = profile->counter_values.at;
	autovec u32_vec stacks = {};
	size_t kept = 0;

	for (uint32_t i = 0; i < dict_count(&profile->stacks); i++)
		vec_push(&stacks, i);
	profile_sort_stacks(profile, &stacks);
	for (uint32_t line = 0; line < stacks.len; line++)
		*vec_grow_to(&encoder->line_of_stack, stacks.at[line]) = line;
	vec_sort(&profile->rows, compare_rows, encoder);

	vec_each(row, &profile->rows) {
		struct row *last = kept ? &profile->rows.at[kept - 1] : NULL;

		if (!last || compare_rows(last, row, encoder)) {
			profile->rows.at[kept++] = *row;
			continue;
		}
		last->samples += row->samples;
		last->weight += row->weight;
		for (size_t i = 0; i < encoder->metadata->counters.len; i++)
			counters[last->first_counter + i] += counters[row->first_counter + i];
	}
	profile->rows.len = kept;
}

static void add_rows(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	struct buf *columns = encoder->columns;
	uint64_t line_rows = 0, line_weight = 0;
	char weight[32];
	autovec u32_vec task_of_slice = {}, site_of_leaf = {};

	vec_each(row, &profile->rows) {
		int64_t site = encoder->number_of_site.at[row->site];
		int64_t task = encoder->number_of_task.at[row->task];
		struct stack stack = profile_stack(profile, row->stack);
		uint32_t leaf = profile_frame(profile, stack.frames[stack.depth - 1])->text;
		uint32_t *last_task = vec_grow_to(&task_of_slice, row->slice);
		uint32_t *last_site = vec_grow_to(&site_of_leaf, leaf);

		buf_add_uleb(&columns[COLUMN_ROW_SLICE],
			     row->slice - (line_rows ? row[-1].slice : 0));
		buf_add_sleb(&columns[COLUMN_ROW_TASK], task - *last_task);
		buf_add_uleb(&columns[COLUMN_ROW_CPU], row->cpu);
		buf_add_sleb(&columns[COLUMN_ROW_SITE], site - *last_site);
		buf_add_uleb(&columns[COLUMN_ROW_MIXED], row->mixed);
		buf_add_uleb(&columns[COLUMN_ROW_SAMPLES], row->samples);
		buf_add_sleb(&columns[COLUMN_ROW_WEIGHT],
			     (int64_t)(row->weight - row->samples * encoder->metadata->period));
		for (size_t i = 0; i < encoder->metadata->counters.len; i++)
			buf_add_uleb(&columns[COLUMN_ROW_FIRST_COUNTER + i],
				     profile->counter_values.at[row->first_counter + i]);
		*last_site = site;
		*last_task = task;
		line_rows++;
		line_weight += row->weight;

		if (row != &vec_last(&profile->rows) && row[1].stack == row->stack)
			continue;
		/* The writer refuses text past this size, so there is no use in making more. */
		if (encoder->text->len > MAX_FRAME_BYTES)
			return;
		profile_fold_stack(profile, row->stack, encoder->text);
		buf_add(encoder->text, weight, sprintf(weight, " %lu\n", line_weight));
		add_frame_modules(encoder, stack);
		buf_add_uleb(&columns[COLUMN_LINE_ROWS], line_rows);
		line_rows = line_weight = 0;
	}
}

void columns_encode(const struct metadata *metadata, struct profile *profile, struct buf *text,
		    struct buf columns[COLUMN_COUNT])
{
	struct encoder encoder = {
		.metadata = metadata, .profile = profile, .text = text, .columns = columns
	};

	add_modules(&encoder);
	add_sites(&encoder);
	add_tasks(&encoder);
	sort_and_join_rows(&encoder);
	add_rows(&encoder);

	dict_free(&encoder.strings);
	vec_free(&encoder.line_of_stack);
	vec_free(&encoder.number_of_site);
	vec_free(&encoder.number_of_task);
	vec_free(&encoder.module_of_name);
}
