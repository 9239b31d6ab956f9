#include "analysis/stacks/labelled.h"

static uint32_t labels_of(struct labelled_sums *sums, const struct row_filter *filter,
			  const struct task *task)
{
	struct cgroup_owner owner = owners_find_of_task(&filter->owners, filter->profile, task);
	struct label_set set = { .pid = task->pid };

	for (int field = 0; field < ID_FIELD_COUNT; field++)
		set.strings[field] = dict_add_text(&sums->strings, owner.of[field] ?: "");
	set.strings[SAMPLE_HOST] = dict_add_text(&sums->strings, filter->metadata->host);
	set.strings[SAMPLE_CGROUP] =
		dict_add_text(&sums->strings, profile_string(filter->profile, task->cgroup));
	return profile_intern(&sums->label_sets, set);
}

static void add_to_labelled_sums(void *context, const struct row_filter *filter,
				 selected_rows *rows)
{
	struct labelled_sums *sums = context;
	const struct profile *profile = filter->profile;
	autovec u32_vec of_task = {}, columns = {};

	for (uint32_t task = 0; task < dict_count(&profile->tasks); task++)
		vec_push(&of_task, labels_of(sums, filter, profile_task(profile, task)));
	vec_each(counter, &filter->metadata->counters)
		vec_push(&columns, dict_add_text(&sums->counter_names, counter->name));
	vec_each(selected, rows) {
		const struct row *row = selected->row;
		struct labelled_key key = { *profile_site(profile, row->site), row->stack,
					    *vec_grow_to(&of_task, row->task) };
		uint32_t number = profile_intern(&sums->keys, key);

		amount_add(vec_grow_to(&sums->amounts, number),
			   (struct amount){ row->samples, row->weight });
		for (size_t i = 0; i < columns.len; i++) {
			u64_vec *counts = vec_grow_to(&sums->counts, columns.at[i]);

			*vec_grow_to(counts, number) += profile_counters(profile, row)[i];
		}
	}
}

void labelled_sums_init(struct labelled_sums *sums)
{
	struct aggregation aggregation = { ANY_TIME, DIM_HOST | DIM_OWNER | DIM_PID | DIM_SITE |
							     DIM_COUNTERS };

	*sums = (struct labelled_sums){ { add_to_labelled_sums, sums, aggregation,
					  .needs_owners = true } };
	dict_add_text(&sums->strings, "");
}

void labelled_sums_free(struct labelled_sums *sums)
{
	dict_free(&sums->strings);
	dict_free(&sums->label_sets);
	dict_free(&sums->keys);
	dict_free(&sums->counter_names);
	vec_free(&sums->amounts);
	vec_each(counts, &sums->counts)
		vec_free(counts);
	vec_free(&sums->counts);
}
