#include "analysis/core/attribution.h"

#include "base/clock.h"

const char *const owner_kind_names[OWNER_KIND_COUNT] = { "pod", "container", "vm", "unit" };

struct file_key {
	uint32_t task, thread_name;
};

void attribution_add(struct attribution *attribution, const struct profile *profile,
		     const struct row *row, double weight)
{
	struct file_key key = { row->task, profile_stack(profile, row->stack).frames[0] };

	*vec_grow_to(&attribution->file_weights, profile_intern(&attribution->file_keys, key)) +=
		weight;
}

static void add_owner(struct attribution *attribution, struct cgroup_owner owner, double weight)
{
	if (owner.of[ID_POD]) {
		const char *namespace = owner.of[ID_NAMESPACE];
		autofree char *pod = must_asprintf("%s%s%s", namespace ?: "", namespace ? "/" : "",
						   owner.of[ID_POD]);

		shares_add(&attribution->owners[OWNER_POD], pod, weight);
	} else if (owner.of[ID_VM]) {
		shares_add(&attribution->owners[OWNER_VM], owner.of[ID_VM], weight);
	} else if (owner.of[ID_CONTAINER]) {
		shares_add(&attribution->owners[OWNER_CONTAINER], owner.of[ID_CONTAINER], weight);
	} else {
		shares_add(&attribution->owners[OWNER_UNIT], owner.of[ID_UNIT] ?: "", weight);
	}
}

void attribution_end_file(struct attribution *attribution, const struct row_filter *filter)
{
	const struct profile *profile = filter->profile;

	for (uint32_t i = 0; i < attribution->file_weights.len; i++) {
		const struct file_key *key = dict_key(&attribution->file_keys, i);
		const struct task *task = profile_task(profile, key->task);
		const char *program = basename(
			profile_string(profile, profile_module(profile, task->program)->path));
		const char *thread = profile_frame_text(profile, key->thread_name);
		const char *name = *program ? program : *thread ? thread : "[unknown]";
		double weight = attribution->file_weights.at[i];
		struct short_text pid;

		snprintf(pid.text, sizeof(pid.text), "%u", task->pid);
		shares_add(&attribution->programs, name, weight);

		struct shares *pids = vec_grow_to(
			&attribution->pids, dict_add_text(&attribution->programs.names, name));

		if (!(task->marks & MARK_MANY_PROCESSES))
			shares_add(pids, pid.text, weight);
		add_owner(attribution, owners_find_of_task(&filter->owners, profile, task), weight);
	}
	dict_free(&attribution->file_keys);
	vec_free(&attribution->file_weights);
}

static void merge_shares(struct shares *into, const struct shares *from, double factor)
{
	for (uint32_t i = 0; i < from->weights.len; i++)
		shares_add(into, dict_key(&from->names, i), factor * from->weights.at[i]);
}

void attribution_merge(struct attribution *into, const struct attribution *from, double factor)
{
	merge_shares(&into->programs, &from->programs, factor);
	for (int kind = 0; kind < OWNER_KIND_COUNT; kind++)
		merge_shares(&into->owners[kind], &from->owners[kind], factor);
	for (uint32_t i = 0; i < from->pids.len; i++) {
		uint32_t program =
			dict_add_text(&into->programs.names, dict_key(&from->programs.names, i));

		merge_shares(vec_grow_to(&into->pids, program), &from->pids.at[i], factor);
	}
}

void attribution_free(struct attribution *attribution)
{
	shares_free(&attribution->programs);
	for (int kind = 0; kind < OWNER_KIND_COUNT; kind++)
		shares_free(&attribution->owners[kind]);
	vec_each(pids, &attribution->pids)
		shares_free(pids);
	vec_free(&attribution->pids);
	dict_free(&attribution->file_keys);
	vec_free(&attribution->file_weights);
}

program_shares attribution_rank_programs(const struct attribution *attribution, double least,
					 size_t limit)
{
	autovec weighed_names programs = shares_rank(&attribution->programs, least, limit);
	program_shares ranked = {};

	vec_each(program, &programs) {
		autovec weighed_names pids =
			shares_rank(&attribution->pids.at[program->number], 0, SIZE_MAX);

		vec_push(&ranked,
			 (struct program_share){ program->name, program->weight,
						 pids.len ? strtoul(pids.at->name, NULL, 10) : 0,
						 pids.len });
	}
	return ranked;
}
