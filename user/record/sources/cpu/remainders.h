/*
 * A sample carries what its thread has counted, such as page faults, since the thread's last
 * sample. A remainder is what is left over: the counts of a thread that exits, or that is seldom
 * sampled. This module gathers the remainders, which are stored under the frame [unsampled].
 */
#pragma once

#include "base/dict.h"
#include "model/metadata.h"
#include "record/kernel/sampler.h"

/* All zeroes is a set that has not been started, and stays empty. */
struct remainders {
	const struct sampler *sampler;
	int iterator, exit_link;
	struct dict keys;		 /* each is a struct sample_key */
	VEC(struct sample_value) values; /* by the key's number */
};

/*
 * Attaches the programs that report remainders, and notes where each thread's counts stand. It does
 * nothing if the sampler has no counters. Returns 0, or logs an error and returns a negative errno.
 */
int remainders_start(struct remainders *remainders, const struct sampler *sampler);
void remainders_free(struct remainders *remainders);

/* Adds what BPF sent through the ring buffer when a thread exited. */
void remainders_add_exit(struct remainders *remainders, const struct keyed_sum *remainder);

/*
 * Visits the living threads, and adds their remainders. Unless this is the last call, it skips the
 * threads that were sampled lately, since their next sample will carry their counts.
 */
void remainders_settle(struct remainders *remainders, bool is_last);

/* Appends the remainders, as values with no samples, to the samples of a span, and forgets them. */
void remainders_move(struct remainders *remainders, struct time_span span, int64_t slice_ns,
		     struct drained_samples *samples);
