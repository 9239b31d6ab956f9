#include "ship/clickhouse/load.h"

#include "analysis/core/stack_traits.h"
#include "base/clock.h"
#include "model/owners.h"
#include "model/work.h"
#include "ship/clickhouse/load_vitals.h"

/* A row takes about 150 bytes until it is sent. */
#define ROWS_IN_A_LOAD 250000
#define KNOWN_ENTRIES 200000

struct stack_ids {
	uint64_t comm, coarse, work, leaf, stack;
	bool waits_for_lock;
};

struct task_ids {
	uint64_t origin;
	bool has_note;
};

/* The columns that a coarse row keeps. */
struct coarse_key {
	uint64_t comm, coarse, work, origin, marked, pid, mixed;
};

struct coarse_sum {
	uint64_t samples, weight, counters[METADATA_MAX_COUNTERS];
};

/*
 * The state while one minute is added to a load. The vectors are indexed by its profile's numbers.
 */
struct converter {
	struct load *load;
	const struct metadata *metadata;
	struct profile *profile;
	struct upload_key key;
	u64_vec frames, sources;
	VEC(struct stack_ids) stacks;
	VEC(struct task_ids) tasks;
	struct dict coarse_keys;
	VEC(struct coarse_sum) coarse_sums;
};

void load_init(struct load *load)
{
	*load = (struct load){ { TABLE_NAMES, KNOWN_ENTRIES },
			       { TABLE_STACKS, KNOWN_ENTRIES },
			       { TABLE_ORIGINS, KNOWN_ENTRIES },
			       .max_rows = ROWS_IN_A_LOAD };
	block_init(&load->samples, TABLE_SAMPLES);
	block_init(&load->vitals, TABLE_VITALS);
	block_init(&load->parts, TABLE_PARTS);
}

void load_free(struct load *load)
{
	entries_free(&load->names);
	entries_free(&load->stacks);
	entries_free(&load->origins);
	block_free(&load->samples);
	block_free(&load->vitals);
	block_free(&load->parts);
}

static size_t count_rows(const struct load *load)
{
	return load->samples.row_count + load->vitals.row_count;
}

bool load_is_full(const struct load *load, const struct metadata *next)
{
	return load->parts.row_count &&
	       (next->minute / DAY != load->day || count_rows(load) >= load->max_rows);
}

static void add_string(struct buf *entry, const char *text)
{
	buf_add(entry, text, strlen(text) + 1);
}

static void add_text_in_module(struct buf *entry, const struct profile *profile, uint32_t text,
			       uint32_t module)
{
	add_string(entry, profile_string(profile, text));
	add_string(entry, profile_string(profile, profile_module(profile, module)->path));
	add_string(entry, profile_string(profile, profile_module(profile, module)->build_id));
}

static uint64_t name_id(const struct converter *converter, uint32_t text, uint32_t module)
{
	autobuf struct buf entry = {};

	add_text_in_module(&entry, converter->profile, text, module);
	return entries_add(&converter->load->names, entry.at, entry.len);
}

static uint64_t stack_id(struct converter *converter, struct stack stack)
{
	autovec u64_vec ids = {};

	vec_reserve(&ids, stack.depth);
	for (size_t i = 0; i < stack.depth; i++) {
		uint64_t *known = vec_grow_to(&converter->frames, stack.frames[i]);
		const struct stack_frame *frame =
			profile_frame(converter->profile, stack.frames[i]);

		*known = *known ?: name_id(converter, frame->text, frame->module);
		vec_push(&ids, *known);
	}
	return entries_add(&converter->load->stacks, ids.at, ids.len * sizeof(uint64_t));
}

static void number_stacks(struct converter *converter)
{
	struct profile *profile = converter->profile;
	CLEANUP(stack_classifier_free) struct stack_classifier classifier = {};
	autovec u32_vec verdicts = {};

	for (uint32_t number = 0; number < dict_count(&profile->stacks); number++) {
		struct stack stack = profile_stack(profile, number);
		struct stack_ids ids = {
			.work = activity_of_stack(profile, number, &verdicts),
			.stack = stack_id(converter, stack),
			.waits_for_lock = stack_traits_of(&classifier, profile, number).spin
		};
		uint32_t coarse[COARSE_DEPTH],
			depth = work_coarse_stack(profile, number, &verdicts, coarse);

		ids.coarse = stack_id(converter, (struct stack){ coarse, depth });
		ids.comm = *vec_grow_to(&converter->frames, stack.frames[0]);
		ids.leaf = *vec_grow_to(&converter->frames, stack.frames[stack.depth - 1]);
		vec_push(&converter->stacks, ids);
	}
}

static void number_tasks(struct converter *converter)
{
	const struct profile *profile = converter->profile;
	CLEANUP(owners_free) struct owners owners = {};

	owners_load(&owners, &profile->vitals);
	for (uint32_t number = 0; number < dict_count(&profile->tasks); number++) {
		const struct task *task = profile_task(profile, number);
		struct cgroup_owner owner = owners_find_of_task(&owners, profile, task);
		autobuf struct buf entry = {};

		add_text_in_module(&entry, profile, task->cgroup, task->program);
		for (int field = 0; field < ID_FIELD_COUNT; field++)
			add_string(&entry, owner.of[field] ?: "");

		struct task_ids ids = { entries_add(&converter->load->origins, entry.at,
						    entry.len) };

		vec_each(note, &converter->metadata->notes)
			ids.has_note |= note->pid == task->pid;
		vec_push(&converter->tasks, ids);
	}
}

static void add_to_coarse_sum(struct converter *converter, struct coarse_key key,
			      const struct row *row)
{
	key.pid *= key.marked;

	struct coarse_sum *sum =
		vec_grow_to(&converter->coarse_sums, profile_intern(&converter->coarse_keys, key));

	sum->samples += row->samples;
	sum->weight += row->weight;
	for (size_t i = 0; i < converter->metadata->counters.len; i++)
		sum->counters[i] += profile_counters(converter->profile, row)[i];
}

static void add_row(struct converter *converter, const struct row *row)
{
	const struct profile *profile = converter->profile;
	const struct metadata *metadata = converter->metadata;
	const struct stack_ids *ids = vec_grow_to(&converter->stacks, row->stack);
	const struct task_ids *task_ids = vec_grow_to(&converter->tasks, row->task);
	const struct task *task = profile_task(profile, row->task);
	const struct site *site = profile_site(profile, row->site);
	uint64_t *source = vec_grow_to(&converter->sources, row->site);
	struct block *block = &converter->load->samples;
	bool is_marked = ids->waits_for_lock || task_ids->has_note;

	*source = *source ?: name_id(converter, site->file, site->module);
	upload_key_add(&converter->key, block);
	block_add(block, false, metadata->minute + row->slice * metadata->slice_ns, ids->comm,
		  ids->coarse, ids->work, ids->leaf, ids->stack, task_ids->origin, is_marked,
		  task->pid, task->tid, row->cpu, *source, site->line, site->address, row->mixed,
		  row->samples, row->weight);
	block_add_array(block, profile_counters(profile, row), metadata->counters.len);
	add_to_coarse_sum(converter,
			  (struct coarse_key){ ids->comm, ids->coarse, ids->work, task_ids->origin,
					       is_marked, task->pid, row->mixed },
			  row);
}

static void add_coarse_rows(const struct converter *converter)
{
	struct block *block = &converter->load->samples;

	vec_each(sum, &converter->coarse_sums) {
		const struct coarse_key *key =
			dict_key(&converter->coarse_keys, sum - converter->coarse_sums.at);

		upload_key_add(&converter->key, block);
		block_add(block, true, converter->key.start, key->comm, key->coarse, key->work, 0,
			  key->coarse, key->origin, key->marked, key->pid, 0, 0, 0, 0, 0,
			  key->mixed, sum->samples, sum->weight);
		block_add_array(block, sum->counters, converter->metadata->counters.len);
	}
}

void load_add(struct load *load, struct chunk *minute)
{
	const struct metadata *metadata = &minute->metadata;
	struct converter converter = { load, metadata, &minute->profile, upload_key_of(metadata) };

	converter.key.copy = upload_new_copy();
	load->day = metadata->minute / DAY;
	load->sample_count += metadata->stored;
	entries_set_month(&load->names, month_of(metadata->minute));
	entries_set_month(&load->stacks, month_of(metadata->minute));
	entries_set_month(&load->origins, month_of(metadata->minute));
	number_stacks(&converter);
	number_tasks(&converter);
	vec_each(row, &minute->profile.rows)
		add_row(&converter, row);
	add_coarse_rows(&converter);
	load_vitals(&converter.key, &minute->profile.vitals, &load->vitals);
	upload_add_row(
		&(struct upload){ converter.key, 1, .points = minute->profile.vitals.points.len },
		metadata, &load->parts);
	vec_free(&converter.frames);
	vec_free(&converter.sources);
	vec_free(&converter.stacks);
	vec_free(&converter.tasks);
	vec_free(&converter.coarse_sums);
	dict_free(&converter.coarse_keys);
}

void load_send(struct load *load, struct clickhouse *client)
{
	size_t rows = count_rows(load);

	entries_send(&load->names, client);
	entries_send(&load->stacks, client);
	entries_send(&load->origins, client);
	clickhouse_insert(client, &load->samples);
	clickhouse_insert(client, &load->vitals);
	clickhouse_insert(client, &load->parts);
	load->sample_count = 0;
	/* Send less at a time from now on, or a proxy would refuse the same backlog for ever. */
	if (rows && clickhouse_refuses_size(client))
		load->max_rows = rows / 8;
}
