#include "query/rollup.h"

#include "archive/profile_map.h"
#include "query/owners.h"

struct summed_key {
	uint32_t stack, task, mixed;
};

/* All that a selection, or the meaning of a row, depends on. */
static uint32_t number_of_settings(struct rollup *rollup, const struct summary *summary)
{
	autofree char *labels = json_dumps(summary->labels, JSON_SORT_KEYS);
	autobuf struct buf key = {};

	buf_printf(&key, "%s\n%s\n%s\n%s\n%d\n", summary->host, labels ?: "", summary->event,
		   summary->unit, summary->exact_counters);
	vec_each(event, &summary->events)
		buf_printf(&key, "%s\n", event->text);
	vec_each(counter, &summary->counters)
		buf_printf(&key, "\n%s %d %d", counter->name, !counter->enabled_ns,
			   !counter->running_ns);
	return dict_add(&rollup->settings, key.at, key.len);
}

static uint32_t summed_task(struct profile_map *map, const struct summary *summary,
			    const struct owners *owners, const struct task *task)
{
	struct cgroup_owner owner = owners_find_of_task(owners, map->from, task);
	struct task summed = { .cgroup = profile_map_string(map, task->cgroup) };

	summed.program = profile_map_module(map, task->program);
	summed.owner = owner_to_string(&owner, map->to);
	vec_each(note, &summary->notes)
		if (note->pid == task->pid)
			summed.pid = task->pid;
	return profile_intern(&map->to->tasks, summed);
}

static void add_rows(const struct part *part, struct profile *sums, struct dict *keys)
{
	const struct profile *from = &part->profile;
	CLEANUP(profile_map_free) struct profile_map map = { from, sums };
	CLEANUP(owners_free) struct owners owners = {};
	size_t counter_count = part->summary.counters.len;
	uint32_t site = profile_intern(&sums->sites, (struct site){}), number = 0;
	struct summed_key last = { DICT_MISSING };
	autovec u32_vec tasks = {};

	owners_load(&owners, &from->vitals);
	for (uint32_t task = 0; task < dict_count(&from->tasks); task++)
		vec_push(&tasks,
			 summed_task(&map, &part->summary, &owners, profile_task(from, task)));
	vec_each(row, &from->rows) {
		struct summed_key key = { profile_map_stack(&map, row->stack),
					  *vec_grow_to(&tasks, row->task), row->mixed };

		if (memcmp(&key, &last, sizeof(key)) != 0)
			number = profile_intern(keys, key);
		last = key;
		if (number == sums->rows.len)
			profile_add_row(
				sums,
				(struct row){ key.stack, 0, key.task, site, .mixed = key.mixed },
				(uint64_t[SUMMARY_MAX_COUNTERS]){}, counter_count);

		struct row *sum = &sums->rows.at[number];

		sum->samples += row->samples;
		sum->weight += row->weight;
		for (size_t i = 0; i < counter_count; i++)
			sums->counter_values.at[sum->first_counter + i] +=
				profile_counters(from, row)[i];
	}
}

void rollup_add(struct rollup *rollup, const struct part *part)
{
	uint32_t known = dict_count(&rollup->ids);

	if (dict_add(&rollup->ids, part->ids.at, part->ids.len) < known)
		return;

	uint32_t number = number_of_settings(rollup, &part->summary);

	if (number == rollup->parts.len)
		part_init(vec_grow_to(&rollup->parts, number));

	struct part *sum = &rollup->parts.at[number];

	summary_merge(&sum->summary, &part->summary);
	buf_add(&sum->ids, part->ids.at, part->ids.len);
	add_rows(part, &sum->profile, vec_grow_to(&rollup->row_keys, number));
}

void rollup_free(struct rollup *rollup)
{
	part_vec_free(&rollup->parts);
	vec_each(keys, &rollup->row_keys)
		dict_free(keys);
	vec_free(&rollup->row_keys);
	dict_free(&rollup->settings);
	dict_free(&rollup->ids);
}
