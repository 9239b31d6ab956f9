#include "query/lifetimes.h"

static uint32_t replica_of(struct lifetimes *lifetimes, const struct row_filter *filter,
			   const struct task *task)
{
	struct cgroup_owner owner = owners_find_of_task(&filter->owners, filter->profile, task);
	const char *id = owner.of[ID_POD_UID] ?: owner.of[ID_CONTAINER_ID];

	id = id ?: owner.of[ID_VM_ID];

	autofree char *key =
		must_asprintf("%s %s %u", filter->summary->host, id ?: "", id ? 0 : task->pid);

	return dict_add_text(&lifetimes->replicas, key);
}

static void take_file(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct lifetimes *lifetimes = context;
	autovec u32_vec of_task = {}; /* plus one */

	vec_each(selected, rows) {
		uint32_t task = selected->row->task, *known = vec_grow_to(&of_task, task);
		struct time_span slice = row_filter_slice(filter, selected->row);

		if (!*known)
			*known = 1 +
				 replica_of(lifetimes, filter, profile_task(filter->profile, task));

		struct time_span *life = vec_grow_to(&lifetimes->lives, *known - 1);

		*life = life->end ? span_around(*life, slice) : slice;
	}
}

void lifetimes_init(struct lifetimes *lifetimes)
{
	*lifetimes = (struct lifetimes){ { take_file, lifetimes, .needs_owners = true } };
}

void lifetimes_free(struct lifetimes *lifetimes)
{
	dict_free(&lifetimes->replicas);
	vec_free(&lifetimes->lives);
}

double lifetimes_of_selection(const struct lifetimes *lifetimes, const struct coverage *coverage)
{
	struct time_span whole = { INT64_MAX, 0 };

	vec_each(life, &lifetimes->lives)
		whole = span_around(whole, *life);
	return (double)coverage_time_in(coverage, whole);
}

double lifetimes_of_replicas(const struct lifetimes *lifetimes, const struct coverage *coverage)
{
	double time = 0;

	vec_each(life, &lifetimes->lives)
		time += (double)coverage_time_in(coverage, *life);
	return time;
}
