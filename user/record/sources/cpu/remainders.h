/* Gathers the counts that no sample took: of threads that exited, or that are seldom sampled. */
#pragma once

#include "base/dict.h"
#include "model/metadata.h"
#include "record/kernel/sampler.h"

struct remainders {
	const struct sampler *sampler;
	int iterator, exit_link;
	struct dict keys;
	VEC(struct sample_value) values;
};

/* Counting starts here, if the sampler has counters. Logs its errors. */
int remainders_start(struct remainders *remainders, const struct sampler *sampler);
void remainders_free(struct remainders *remainders);

void remainders_add_exit(struct remainders *remainders, const struct remainder *remainder);

/* Takes what living threads have left. Before the end, those that are being sampled keep theirs. */
void remainders_settle(struct remainders *remainders, bool is_last);

/* Adds them all to the samples of that time, as sums without samples. */
void remainders_move(struct remainders *remainders, struct time_span span, int64_t slice_ns,
		     struct drained_samples *samples);
