/* The samples of one drain, and their way from keys and offsets to names in the archive. */
#pragma once

#include "archive/store.h"
#include "record/cpu_events.h"
#include "record/kernel_names.h"

struct batch {
	uint64_t number;
	struct harvest harvest;
	struct time_span span; /* by the wall clock */
	int64_t drained_at;    /* by the monotonic clock */
	uint64_t busy_ns;
	struct counter_time counter_times[MAX_COUNTERS];
};

struct batch_writer {
	struct objects *objects;
	const struct kernel_names *kernel;
	struct store *store;
	struct summary settings; /* what all summaries share */

	uint64_t unwritten; /* samples that a failed write dropped, and no file has counted yet */
	bool is_failing;
	uint64_t stored, lost, cut;
};

/* Marks what the batch refers to as used, and asks the helper for what its names need. */
void batch_prepare(const struct batch *batch, struct objects *objects);

/* Appends one segment for each minute that the batch touches. */
void batch_write(struct batch_writer *writer, const struct batch *batch);
