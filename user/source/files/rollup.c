#include "source/files/rollup.h"

#include "base/clock.h"
#include "model/owners.h"
#include "model/profile_map.h"

struct summed_key {
	uint32_t stack, task, slice, mixed;
};

/*
 * The state while one chunk is added to a rollup. The vectors are indexed by the chunk's numbers.
 */
struct adder {
	const struct rollup *rollup;
	const struct chunk *chunk;
	struct chunk *sum;
	struct profile_map map;
	u32_vec tasks, coarse_stacks, verdicts;
	uint32_t leaves[WORK_KIND_COUNT];
};

int64_t rollup_resolution(enum rollup_kind kind, int64_t block_length)
{
	return kind == ROLLUP_STACKS ? block_length : block_length > MINUTE ? MINUTE : SECOND;
}

/* Returns a coarse rollup's slice. Recorded slices that do not divide the usual one are kept. */
static int64_t coarse_slice(const struct rollup *rollup, const struct metadata *metadata)
{
	int64_t usual = rollup_resolution(ROLLUP_COARSE, span_length(rollup->block));

	return usual % metadata->slice_ns ? metadata->slice_ns : usual;
}

/*
 * Returns the number of the rollup's chunk for these settings. Minutes share a chunk only if they
 * agree in all that a selection tests, and in all that gives a row its meaning.
 */
static uint32_t number_of_settings(struct rollup *rollup, const struct metadata *metadata)
{
	autofree char *labels = json_dumps(metadata->labels, JSON_SORT_KEYS);
	autobuf struct buf key = {};

	buf_printf(&key, "%s\n%s\n%s\n%s\n%d %ld\n", metadata->host, labels ?: "", metadata->event,
		   metadata->unit, metadata->exact_counters, coarse_slice(rollup, metadata));
	vec_each(event, &metadata->events)
		buf_printf(&key, "%s\n", event->text);
	vec_each(counter, &metadata->counters)
		buf_printf(&key, "\n%s %d %d", counter->name, !counter->enabled_ns,
			   !counter->running_ns);
	return dict_add(&rollup->settings, key.at, key.len);
}

static uint32_t summed_task(struct profile_map *map, const struct metadata *metadata,
			    const struct owners *owners, const struct task *task)
{
	struct cgroup_owner owner = owners_find_of_task(owners, map->from, task);
	struct task summed = { .cgroup = profile_map_string(map, task->cgroup) };

	summed.program = profile_map_module(map, task->program);
	summed.owner = owner_to_string(&owner, map->to);
	vec_each(note, &metadata->notes)
		if (note->pid == task->pid)
			summed.pid = task->pid;
	return profile_intern(&map->to->tasks, summed);
}

static uint32_t coarse_stack_of(struct adder *adder, uint32_t number)
{
	const struct profile *from = adder->map.from;
	uint32_t *known = vec_grow_to(&adder->coarse_stacks, number);

	if (!*known) {
		uint32_t frames[COARSE_DEPTH];
		uint32_t depth = work_start_coarse_stack(from, profile_stack(from, number), frames);

		for (uint32_t i = 0; i < depth; i++)
			frames[i] = profile_map_frame(&adder->map, frames[i]);
		frames[depth++] = adder->leaves[work_of_stack(from, number, &adder->verdicts)];
		*known = 1 + dict_add(&adder->map.to->stacks, frames, depth * sizeof(*frames));
	}
	return *known - 1;
}

static struct summed_key key_of_row(struct adder *adder, const struct row *row)
{
	const struct metadata *from = &adder->chunk->metadata, *to = &adder->sum->metadata;
	struct summed_key key = { .task = *vec_grow_to(&adder->tasks, row->task),
				  .mixed = row->mixed };

	if (adder->rollup->kind == ROLLUP_STACKS) {
		key.stack = profile_map_stack(&adder->map, row->stack);
	} else {
		key.stack = coarse_stack_of(adder, row->stack);
		key.slice =
			(from->minute - to->minute + row->slice * from->slice_ns) / to->slice_ns;
	}
	return key;
}

static void add_rows(struct adder *adder, struct dict *keys)
{
	const struct profile *from = adder->map.from;
	struct profile *sums = adder->map.to;
	size_t counter_count = adder->chunk->metadata.counters.len;
	uint32_t site = profile_intern(&sums->sites, (struct site){}), number = 0;
	struct summed_key last = { DICT_MISSING };

	vec_each(row, &from->rows) {
		struct summed_key key = key_of_row(adder, row);

		if (memcmp(&key, &last, sizeof(key)) != 0)
			number = profile_intern(keys, key);
		last = key;
		if (number == sums->rows.len)
			profile_add_row(sums,
					(struct row){ key.stack, key.slice, key.task, site,
						      .mixed = key.mixed },
					(uint64_t[METADATA_MAX_COUNTERS]){}, counter_count);

		struct row *sum = &sums->rows.at[number];

		sum->samples += row->samples;
		sum->weight += row->weight;
		for (size_t i = 0; i < counter_count; i++)
			sums->counter_values.at[sum->first_counter + i] +=
				profile_counters(from, row)[i];
	}
}

static void start_coarse_rollup(struct adder *adder, struct steal_sums *steal)
{
	struct metadata *metadata = &adder->sum->metadata;

	metadata->minute = steal->start = adder->rollup->block.start;
	metadata->slice_ns = steal->interval = coarse_slice(adder->rollup, &adder->chunk->metadata);
	for (enum work_kind kind = 0; kind < WORK_KIND_COUNT; kind++)
		adder->leaves[kind] = work_add_frame(adder->map.to, kind);
	steal_sums_add(steal, &adder->map.from->vitals,
		       &(struct selection){ .span = adder->rollup->block });
}

void rollup_add(struct rollup *rollup, const struct chunk *chunk)
{
	uint32_t known = dict_count(&rollup->ids);

	if (dict_add(&rollup->ids, chunk->ids.at, chunk->ids.len) < known)
		return;

	uint32_t number = number_of_settings(rollup, &chunk->metadata);

	if (number == rollup->chunks.len)
		chunk_init(vec_grow_to(&rollup->chunks, number));

	struct chunk *sum = &rollup->chunks.at[number];
	struct chunk_sums *sums = vec_grow_to(&rollup->sums, number);
	struct adder adder = { rollup, chunk, sum, { &chunk->profile, &sum->profile } };
	CLEANUP(owners_free) struct owners owners = {};

	metadata_merge(&sum->metadata, &chunk->metadata);
	buf_add(&sum->ids, chunk->ids.at, chunk->ids.len);
	if (rollup->kind == ROLLUP_COARSE)
		start_coarse_rollup(&adder, &sums->steal);
	owners_load(&owners, &chunk->profile.vitals);
	for (uint32_t task = 0; task < dict_count(&chunk->profile.tasks); task++)
		vec_push(&adder.tasks, summed_task(&adder.map, &chunk->metadata, &owners,
						   profile_task(&chunk->profile, task)));
	add_rows(&adder, &sums->row_keys);
	profile_map_free(&adder.map);
	vec_free(&adder.tasks);
	vec_free(&adder.coarse_stacks);
	vec_free(&adder.verdicts);
}

static void add_steal_points(const struct steal_sums *steal, struct vitals *vitals)
{
	vec_each(bucket, &steal->buckets) {
		int64_t start = steal->start + (bucket - steal->buckets.at) * steal->interval;

		if (bucket->was_read)
			vitals_add(vitals, VITAL_CPU_STEAL, "",
				   (struct time_span){ start, start + steal->interval },
				   bucket->stolen_ns);
	}
}

chunk_vec rollup_finish(struct rollup *rollup)
{
	chunk_vec chunks = rollup->chunks;

	vec_each(sums, &rollup->sums) {
		add_steal_points(&sums->steal, &chunks.at[sums - rollup->sums.at].profile.vitals);
		vec_free(&sums->steal.buckets);
		dict_free(&sums->row_keys);
	}
	vec_free(&rollup->sums);
	dict_free(&rollup->settings);
	dict_free(&rollup->ids);
	*rollup = (struct rollup){};
	return chunks;
}
