#include "store/format/columns.h"

#include "base/clock.h"
#include "base/text.h"
#include "store/format/segment.h"

#define MAX_ROWS_RESERVED (1U << 20)

struct name_state {
	uint32_t string, frame;
	uint64_t site; /* the site of the last row that had this name as its leaf */
};

struct placed_name {
	uint32_t name, end; /* `end` is the offset at which the name ends in its line */
};

/* The vectors map the file's numbers to the profile's. */
struct decoder {
	const struct metadata *metadata;
	struct profile *profile;
	struct cursor *columns;
	u32_vec strings, modules, sites, tasks;
	struct dict names;
	VEC(struct name_state) name_states;
	struct cursor last_line;
	VEC(struct placed_name) line;
	u32_vec stack;
	uint64_t frames_read, next_switch;
	u64_vec task_of_slice;
	uint64_t site, task; /* those of the previous row; only version 1 needs them */
	uint64_t samples;
	size_t counter_count; /* of those that are decoded */
	unsigned sections;
	bool has_sites, is_version_1;
	bool failed;
};

static uint32_t look_up(struct decoder *decoder, const u32_vec *table, uint64_t number)
{
	decoder->failed |= number >= table->len;
	return table->at && number < table->len ? table->at[number] : 0;
}

static uint32_t take_number(struct decoder *decoder, enum column column, const u32_vec *table)
{
	return look_up(decoder, table, cursor_uleb(&decoder->columns[column]));
}

static void read_tables(struct decoder *decoder)
{
	struct profile *profile = decoder->profile;
	struct cursor *columns = decoder->columns;
	struct site site = {};
	struct task task = {};

	while (columns[COLUMN_STRINGS].left)
		vec_push(&decoder->strings,
			 profile_add_string(profile, cursor_string(&columns[COLUMN_STRINGS])));
	while (columns[COLUMN_MODULES].left) {
		struct module module = { .path = take_number(decoder, COLUMN_MODULES,
							     &decoder->strings) };

		module.build_id = take_number(decoder, COLUMN_MODULES, &decoder->strings);
		vec_push(&decoder->modules, profile_intern(&profile->modules, module));
	}
	if (!decoder->has_sites)
		vec_push(&decoder->sites, profile_intern(&profile->sites, site));
	while (decoder->has_sites && columns[COLUMN_SITE_MODULE].left) {
		site.module = take_number(decoder, COLUMN_SITE_MODULE, &decoder->modules);
		site.address += cursor_sleb(&columns[COLUMN_SITE_ADDRESS]);
		site.file = take_number(decoder, COLUMN_SITE_FILE, &decoder->strings);
		site.line += (uint32_t)cursor_sleb(&columns[COLUMN_SITE_LINE]);
		vec_push(&decoder->sites, profile_intern(&profile->sites, site));
	}
	while (columns[COLUMN_TASK_PID].left) {
		task.pid += cursor_uleb(&columns[COLUMN_TASK_PID]);
		task.tid = task.pid + (uint32_t)cursor_sleb(&columns[COLUMN_TASK_TID]);
		task.tid = decoder->sections & WITHOUT_THREADS ? 0 : task.tid;
		task.cgroup = take_number(decoder, COLUMN_TASK_CGROUP, &decoder->strings);
		task.program =
			columns[COLUMN_TASK_PROGRAM].left
				? take_number(decoder, COLUMN_TASK_PROGRAM, &decoder->modules)
				: 0;
		vec_push(&decoder->tasks, profile_intern(&profile->tasks, task));
	}
}

static void find_next_switch(struct decoder *decoder)
{
	struct cursor *switches = &decoder->columns[COLUMN_MODULE_SWITCHES];

	decoder->next_switch =
		switches->left ? decoder->frames_read + cursor_uleb(switches) : UINT64_MAX;
}

static void set_module(struct decoder *decoder, struct name_state *name, enum column column)
{
	struct stack_frame frame = { name->string,
				     take_number(decoder, column, &decoder->modules) };

	name->frame = profile_intern(&decoder->profile->frames, frame);
}

static uint32_t read_name(struct decoder *decoder, const char *text, size_t length)
{
	uint32_t number = dict_add(&decoder->names, text, length);

	if (number == decoder->name_states.len) {
		struct name_state name = { profile_add_string(decoder->profile,
							      dict_key(&decoder->names, number)) };

		set_module(decoder, &name, COLUMN_NAME_MODULES);
		vec_push(&decoder->name_states, name);
	}
	return number;
}

static size_t shared_length(struct cursor a, struct cursor b)
{
	size_t length = 0, most = MIN(a.left, b.left);

	while (length + sizeof(uint64_t) <= most &&
	       !memcmp(a.at + length, b.at + length, sizeof(uint64_t)))
		length += sizeof(uint64_t);
	while (length < most && a.at[length] == b.at[length])
		length++;
	return length;
}

/* Lines are sorted, so a line mostly starts like the one before. Those names need no lookup. */
static void read_names(struct decoder *decoder, const char *text, const char *end)
{
	struct cursor line = cursor_over(text, end - text);
	size_t shared = shared_length(line, decoder->last_line);

	decoder->last_line = line;
	while (decoder->line.len && vec_last(&decoder->line).end >= shared)
		decoder->line.len--;
	for (const char *at = text + (decoder->line.len ? vec_last(&decoder->line).end + 1 : 0);
	     at <= end;) {
		const char *separator = memchr(at, ';', end - at) ?: end;

		vec_push(&decoder->line,
			 (struct placed_name){ read_name(decoder, at, separator - at),
					       separator - text });
		at = separator + 1;
	}
}

static uint32_t read_stack(struct decoder *decoder, const char *text, const char *end)
{
	read_names(decoder, text, end);
	decoder->stack.len = 0;
	vec_each(placed, &decoder->line) {
		struct name_state *name = &decoder->name_states.at[placed->name];

		if (decoder->frames_read == decoder->next_switch) {
			set_module(decoder, name, COLUMN_MODULE_SWITCHES);
			find_next_switch(decoder);
		}
		decoder->frames_read++;
		vec_push(&decoder->stack, name->frame);
	}
	return dict_add(&decoder->profile->stacks, decoder->stack.at,
			decoder->stack.len * sizeof(uint32_t));
}

static void read_task_and_site(struct decoder *decoder, struct row *row)
{
	uint64_t *task = &decoder->task, *site = &decoder->site;
	struct cursor *tasks = &decoder->columns[COLUMN_ROW_TASK_V1];
	struct cursor *sites = &decoder->columns[COLUMN_ROW_SITE_V1];

	if (!decoder->is_version_1 && decoder->line.len) {
		task = vec_grow_to(&decoder->task_of_slice, row->slice);
		site = &decoder->name_states.at[vec_last(&decoder->line).name].site;
		tasks = &decoder->columns[COLUMN_ROW_TASK];
		sites = &decoder->columns[COLUMN_ROW_SITE];
	}
	row->task = look_up(decoder, &decoder->tasks, *task += cursor_sleb(tasks));
	row->site = look_up(decoder, &decoder->sites,
			    decoder->has_sites ? *site += cursor_sleb(sites) : 0);
}

/* Reads the row's counters. It may be added to the last row, unless that is before `first`. */
static inline void add_row(struct decoder *decoder, struct row row, size_t first)
{
	struct cursor *columns = decoder->columns + COLUMN_ROW_FIRST_COUNTER;
	u64_vec *counters = &decoder->profile->counter_values;
	row_vec *rows = &decoder->profile->rows;

	if (decoder->sections & WITHOUT_CPUS && rows->len > first &&
	    rows_are_alike(&vec_last(rows), &row)) {
		vec_last(rows).samples += row.samples;
		vec_last(rows).weight += row.weight;
		for (size_t i = 0; i < decoder->counter_count; i++)
			counters->at[vec_last(rows).first_counter + i] += cursor_uleb(&columns[i]);
		return;
	}
	row.first_counter = decoder->counter_count ? counters->len : 0;
	for (size_t i = 0; i < decoder->counter_count; i++)
		vec_push(counters, cursor_uleb(&columns[i]));
	vec_push(rows, row);
}

/* Returns the total weight of the line's rows. */
static uint64_t read_rows(struct decoder *decoder, uint32_t stack)
{
	const struct metadata *metadata = decoder->metadata;
	struct cursor *columns = decoder->columns;
	size_t first = decoder->profile->rows.len;
	uint64_t count = cursor_uleb(&columns[COLUMN_LINE_ROWS]), slice = 0, weight = 0;
	uint64_t slice_count = MINUTE / metadata->slice_ns;

	decoder->failed |= count > columns[COLUMN_ROW_SLICE].left;
	for (; count && !decoder->failed; count--) {
		struct row row = { .stack = stack };

		row.slice = slice += cursor_uleb(&columns[COLUMN_ROW_SLICE]);
		decoder->failed |= slice >= slice_count;
		if (decoder->failed)
			break;
		read_task_and_site(decoder, &row);
		row.cpu = cursor_uleb(&columns[COLUMN_ROW_CPU]);
		row.mixed = cursor_uleb(&columns[COLUMN_ROW_MIXED]);
		row.samples = cursor_uleb(&columns[COLUMN_ROW_SAMPLES]);
		row.weight =
			row.samples * metadata->period + cursor_sleb(&columns[COLUMN_ROW_WEIGHT]);
		row.cpu = decoder->sections & WITHOUT_CPUS ? 0 : row.cpu;
		row.slice = decoder->sections & WITHOUT_SLICES ? 0 : row.slice;
		add_row(decoder, row, first);
		decoder->samples += row.samples;
		weight += row.weight;
	}
	return weight;
}

static bool read_line(struct decoder *decoder, struct cursor *text)
{
	const char *line = (const char *)text->at;
	const char *end = memchr(line, '\n', MIN(text->left, 2 * MAX_LINE_BYTES));
	const char *space = end ? memrchr(line, ' ', end - line) : NULL;

	if (!space)
		return false;
	cursor_take(text, end + 1 - line);

	uint64_t weight = read_rows(decoder, read_stack(decoder, line, space));

	do {
		if (*--end != (char)('0' + weight % 10))
			return false;
	} while (weight /= 10);
	return end - 1 == space;
}

bool columns_decode(const struct metadata *metadata, struct cursor text,
		    struct cursor columns[COLUMN_COUNT], unsigned sections, struct profile *profile)
{
	struct decoder decoder = { .metadata = metadata, .profile = profile, .columns = columns };
	size_t rows_before = profile->rows.len;
	size_t expected_rows =
		MIN(columns[sections & WITHOUT_SLICES ? COLUMN_LINE_ROWS : COLUMN_ROW_SLICE].left,
		    MAX_ROWS_RESERVED);

	decoder.sections = sections;
	decoder.has_sites = !(sections & WITHOUT_SITES);
	decoder.counter_count = sections & WITHOUT_COUNTERS ? 0 : metadata->counters.len;
	/* Without their counters, all rows share these zeroes. */
	if (decoder.counter_count < metadata->counters.len)
		vec_grow_to(&profile->counter_values, METADATA_MAX_COUNTERS - 1);
	vec_reserve(&profile->rows, expected_rows);
	vec_reserve(&profile->counter_values, decoder.counter_count * expected_rows);
	decoder.is_version_1 = columns[COLUMN_ROW_TASK_V1].left;
	read_tables(&decoder);
	find_next_switch(&decoder);
	while (text.left && !decoder.failed)
		if (!read_line(&decoder, &text))
			decoder.failed = true;
	for (int i = 0; i < COLUMN_COUNT; i++)
		decoder.failed |= columns[i].failed;
	decoder.failed |= decoder.samples != metadata->stored || columns[COLUMN_LINE_ROWS].left;
	if (decoder.failed)
		profile->rows.len = rows_before;

	vec_free(&decoder.strings);
	vec_free(&decoder.modules);
	vec_free(&decoder.sites);
	vec_free(&decoder.tasks);
	vec_free(&decoder.name_states);
	vec_free(&decoder.task_of_slice);
	vec_free(&decoder.line);
	vec_free(&decoder.stack);
	dict_free(&decoder.names);
	return !decoder.failed;
}
