/*
 * Applies a selection to the rows of one file after another. It decides once for each stack and
 * each task, so that testing a row is cheap.
 */
#pragma once

#include "model/selection.h"

/* To make a filter, set `selection` and `profile`, and zero the rest. */
struct row_filter {
	const struct selection *selection;
	const struct profile *profile;

	const struct metadata *metadata;
	struct owners owners;
	u32_vec stack_is_selected, frame_matches, task_is_selected;
};

/* Starts a file. The profile must already hold that file's rows and vitals. */
void row_filter_enter(struct row_filter *filter, const struct metadata *metadata);
void row_filter_free(struct row_filter *filter);

/* Returns the time that the row's samples fall in. */
static inline struct time_span row_filter_slice(const struct row_filter *filter,
						const struct row *row)
{
	int64_t start = filter->metadata->minute + row->slice * filter->metadata->slice_ns;

	return (struct time_span){ start, start + filter->metadata->slice_ns };
}

/* Returns whether the row's slice starts within the selection's time. */
static inline bool row_filter_has_time(const struct row_filter *filter, const struct row *row)
{
	int64_t start = row_filter_slice(filter, row).start;

	return start >= filter->selection->span.start && start < filter->selection->span.end;
}

/* Returns whether the row passes all of the selection's filters other than its time. */
static inline bool row_filter_has_sample(const struct row_filter *filter, const struct row *row)
{
	return filter->stack_is_selected.at[row->stack] && filter->task_is_selected.at[row->task] &&
	       selection_has_cpu(filter->selection, row->cpu);
}
