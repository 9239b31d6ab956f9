/* Empties the log into which bpf/programs/store.h writes samples, and the tallies beside it. */
#pragma once

#include "base/vec.h"
#include "bpf/abi/sampler.h"

/* The sampler fills in what it shares with BPF. */
struct sample_log {
	uint32_t block_count, entry_size, event_count;
	struct sampler_state *state;
	__u64 *claims;
	char *entries;
	int tallies;
};

/* Returns a log that has only its sizes, with room for at least so many entries. */
struct sample_log sample_log_sized(const struct sampler_config *config, uint32_t entries);

/* How many samples BPF saw and lost, for one event in one minute. */
struct event_tally {
	uint32_t event;
	struct tally of_all_cpus;
};

/* The samples that BPF gathered between two drains. A key may come several times. */
struct drained_samples {
	VEC(struct sample_key) keys;
	/* For each key, the first value_words of a struct sample_value. See drained_value(). */
	u64_vec values;
	size_t value_words;
	VEC(struct event_tally) tallies;
	bool has_lost_counts; /* BPF had no room for some threads' counters */
};

/*
 * The first makes BPF begin a new batch, and returns an empty set of samples. The second moves the
 * old batch into that set, and returns 0 or a negative errno. sampler_wait_for_programs() must come
 * between them.
 */
struct drained_samples sample_log_begin_batch(struct sample_log *log);
int sample_log_collect(struct sample_log *log, struct drained_samples *samples);

void drained_samples_free(struct drained_samples *samples);

/* The value of the key with that number. It has only as many counters as the sampler reads. */
static inline struct sample_value *drained_value(const struct drained_samples *samples,
						 size_t number)
{
	return (struct sample_value *)&samples->values.at[number * samples->value_words];
}
