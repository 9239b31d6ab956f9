/* What a drain measured as a whole, as one event's metadata of one minute. */
#pragma once

#include "record/loop/batch.h"

/* The metadata has its settings and its minute already. */
void batch_fill_metadata(const struct batch *batch, const struct sampling_plan *plan, size_t event,
			 struct metadata *metadata);

/* Adds each CPU's counts, which take in idle time and tasks out of scope, to the batch's vitals. */
void batch_add_cpu_counts(struct batch *batch, const struct sampling_plan *plan);
