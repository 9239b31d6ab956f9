#include "analysis/usage/usage_sums.h"

bool usage_is_of_some_samples(const struct table_request *request)
{
	struct selection but_cpus = *request->selection;

	but_cpus.cpus.len = 0;
	return selection_picks_samples(&but_cpus) || selection_picks_cgroups(&but_cpus) ||
	       but_cpus.pids.len || but_cpus.tids.len;
}

uint32_t usage_subject(struct usage_gatherer *gatherer, const char *name, size_t length)
{
	uint32_t number = dict_add(&gatherer->subject_names, name, length);

	if (number == gatherer->subjects.len)
		vec_push(&gatherer->subjects,
			 (struct subject){
				 dict_add(&gatherer->table->periods.strings, name, length) });
	return number;
}

uint32_t usage_row_of(struct usage_gatherer *gatherer, uint32_t subject, int64_t time)
{
	uint32_t row = periods_row(&gatherer->table->periods, time, 0,
				   gatherer->subjects.at[subject].string);

	vec_grow_to(&gatherer->sums, row);
	return row;
}

void usage_set_label(struct usage_gatherer *gatherer, uint32_t row, int label, const char *text)
{
	if (text && *text)
		gatherer->sums.at[row].labels[label] =
			dict_add_text(&gatherer->table->periods.strings, text);
}

void usage_set_owner(struct usage_gatherer *gatherer, uint32_t row, const char *cgroup)
{
	struct cgroup_owner owner = owners_find(&gatherer->filter.owners, cgroup);

	usage_set_label(gatherer, row, LABEL_CGROUP, cgroup);
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		usage_set_label(gatherer, row, field, owner.of[field]);
}
