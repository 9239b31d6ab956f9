#include "analysis/core/row_filter.h"

void row_filter_enter(struct row_filter *filter, const struct metadata *metadata)
{
	const struct profile *profile = filter->profile;

	filter->metadata = metadata;
	owners_load(&filter->owners, &profile->vitals);
	for (uint32_t stack = filter->stack_is_selected.len; stack < dict_count(&profile->stacks);
	     stack++)
		vec_push(&filter->stack_is_selected,
			 selection_has_stack(filter->selection, profile, stack,
					     &filter->frame_matches));
	filter->task_is_selected.len = 0;
	for (uint32_t task = 0; task < dict_count(&profile->tasks); task++)
		vec_push(&filter->task_is_selected,
			 selection_has_task(filter->selection, profile, &filter->owners,
					    profile_task(profile, task)));
}

void row_filter_free(struct row_filter *filter)
{
	owners_free(&filter->owners);
	vec_free(&filter->stack_is_selected);
	vec_free(&filter->frame_matches);
	vec_free(&filter->task_is_selected);
}
