#include "analysis/stacks/filter_names.h"

#include "base/clock.h"

const char *const name_kind_flags[NAME_KIND_COUNT] = { "comm",	    "cgroup",	"host", "unit",
						       "namespace", "workload", "pod",	"container",
						       "vm",	    "label" };

static void add_task(struct filter_names *names, const struct row_filter *filter,
		     const struct task *task, double weight)
{
	static const enum identity_field fields[] = { ID_UNIT, ID_NAMESPACE, ID_WORKLOAD,
						      ID_POD,  ID_CONTAINER, ID_VM };
	struct cgroup_owner owner = owners_find_of_task(&filter->owners, filter->profile, task);

	shares_add(&names->of[NAME_OF_CGROUP], profile_string(filter->profile, task->cgroup),
		   weight);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		shares_add(&names->of[NAME_OF_UNIT + i], owner.of[fields[i]] ?: "", weight);
}

static void count_filter_names(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct filter_names *names = context;
	autovec VEC(double) of_task = {};
	const char *key;
	double all = 0;
	json_t *value;

	vec_each(selected, rows)
		*vec_grow_to(&of_task, selected->row->task) += (double)selected->amount.weight;
	vec_each(weight, &of_task) {
		add_task(names, filter, profile_task(filter->profile, weight - of_task.at),
			 *weight);
		all += *weight;
	}
	shares_add(&names->of[NAME_OF_HOST], filter->metadata->host, all);
	json_object_foreach(filter->metadata->labels, key, value) {
		autofree char *label = must_asprintf("%s=%s", key, json_string_value(value) ?: "");

		shares_add(&names->of[NAME_OF_LABEL], label, all);
	}
}

void filter_names_init(struct filter_names *names)
{
	struct aggregation aggregation = { ANY_TIME, DIM_HOST | DIM_OWNER, COARSE_STACKS };

	*names = (struct filter_names){ { count_filter_names, names, aggregation,
					  .needs_owners = true } };
}

void filter_names_finish(struct filter_names *names, const struct totals *totals)
{
	for (uint32_t place = 0; place < totals->by_place.len; place++)
		shares_add(
			&names->of[NAME_OF_COMM],
			profile_frame_text(&totals->profile, totals_stack(totals, place).frames[0]),
			(double)totals->by_place.at[place].weight);
}

void filter_names_free(struct filter_names *names)
{
	for (int kind = 0; kind < NAME_KIND_COUNT; kind++)
		shares_free(&names->of[kind]);
}
