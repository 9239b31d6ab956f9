/* Applies a selection to the rows of one file after another, and remembers what it can. */
#pragma once

#include "model/selection.h"

struct row_filter {
	const struct selection *selection;
	const struct profile *profile;

	const struct metadata *metadata;
	struct owners owners;
	u32_vec stack_is_selected, frame_matches, task_is_selected;
};

/* The profile holds that metadata's rows and vitals now. */
void row_filter_enter(struct row_filter *filter, const struct metadata *metadata);
void row_filter_free(struct row_filter *filter);

static inline struct time_span row_filter_slice(const struct row_filter *filter,
						const struct row *row)
{
	int64_t start = filter->metadata->minute + row->slice * filter->metadata->slice_ns;

	return (struct time_span){ start, start + filter->metadata->slice_ns };
}

static inline bool row_filter_has_time(const struct row_filter *filter, const struct row *row)
{
	int64_t start = row_filter_slice(filter, row).start;

	return start >= filter->selection->span.start && start < filter->selection->span.end;
}

/* All but the time. */
static inline bool row_filter_has_sample(const struct row_filter *filter, const struct row *row)
{
	return filter->stack_is_selected.at[row->stack] && filter->task_is_selected.at[row->task] &&
	       selection_has_cpu(filter->selection, row->cpu);
}
