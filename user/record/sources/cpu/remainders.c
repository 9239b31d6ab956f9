#include "record/sources/cpu/remainders.h"

#include <bpf/bpf.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"

/*
 * In each drain, the first threads that exit keep their IDs. Later ones are summed by name, cgroup
 * and CPU. Once there are too many sums, new ones are dropped, and the metadata gets a note.
 */
#define MAX_NAMED_EXITS 1024
#define MAX_EXIT_SUMS 4096
/*
 * A read stays well within the iterator's buffer. If a task's record overflowed it, the kernel
 * would run the program for that task again, and the counts that the first run took would be lost.
 */
#define RECORDS_PER_READ 12

static void add(struct remainders *remainders, const struct keyed_sum *remainder)
{
	uint32_t number = dict_add(&remainders->keys, &remainder->key, sizeof(remainder->key));
	struct sample_value *sum = vec_grow_to(&remainders->values, number);

	for (size_t i = 0; i < MAX_COUNTERS; i++)
		sum->counters[i] += remainder->value.counters[i];
}

void remainders_add_exit(struct remainders *remainders, const struct keyed_sum *remainder)
{
	struct keyed_sum summed = *remainder;

	if (remainders->values.len >= MAX_NAMED_EXITS) {
		summed.key.pid = summed.key.tid = 0;
		summed.key.slice = UINT64_MAX;
	}
	if (remainders->values.len < MAX_EXIT_SUMS ||
	    dict_find(&remainders->keys, &summed.key, sizeof(summed.key)) != DICT_MISSING)
		add(remainders, &summed);
	else
		remainders->sampler->state->has_lost_counts = true;
}

void remainders_settle(struct remainders *remainders, bool is_last)
{
	if (!remainders->sampler)
		return;

	struct sampler_state *state = remainders->sampler->state;
	autoclose int listing = bpf_iter_create(remainders->iterator);
	struct keyed_sum listed[RECORDS_PER_READ];
	int64_t started = monotonic_now();
	ssize_t size;

	state->settles_all = is_last;
	while ((size = read(listing, listed, sizeof(listed))) > 0)
		for (size_t i = 0; i < (size_t)size / sizeof(*listed); i++)
			add(remainders, &listed[i]);
	state->has_lost_counts |= size < 0;
	state->settled_at = started;
}

int remainders_start(struct remainders *remainders, const struct sampler *sampler)
{
	if (!sampler->counter_count)
		return 0;
	sampler->state->settled_at = monotonic_now();
	*remainders = (struct remainders){
		sampler, bpf_link_create(sampler->settle_tasks, 0, BPF_TRACE_ITER, NULL),
		bpf_raw_tracepoint_open("sched_process_exit", sampler->settle_exit)
	};

	int error = MIN(MIN(remainders->iterator, remainders->exit_link), 0);

	if (error)
		return fail(-error, "cannot follow the counts of threads: %s. %s", strerror(-error),
			    sampler_advice(error));
	remainders_settle(remainders, false);
	return 0;
}

void remainders_move(struct remainders *remainders, struct time_span span, int64_t slice_ns,
		     struct drained_samples *samples)
{
	/* A drain that comes just after the end of a minute gives its counts to that minute. */
	int64_t end =
		span.end / MINUTE > span.start / MINUTE ? span.end / MINUTE * MINUTE : span.end;
	uint64_t first = span.start / slice_ns, last = MAX(end - 1, span.start) / slice_ns;

	for (uint32_t i = 0; i < remainders->values.len; i++) {
		struct sample_key key = *(const struct sample_key *)dict_key(&remainders->keys, i);
		const uint64_t *words = (const uint64_t *)&remainders->values.at[i];

		key.slice = MIN(MAX(key.slice, first), last);
		vec_push(&samples->keys, key);
		for (size_t word = 0; word < samples->value_words; word++)
			vec_push(&samples->values, words[word]);
	}
	dict_free(&remainders->keys);
	vec_free(&remainders->values);
}

void remainders_free(struct remainders *remainders)
{
	if (!remainders->sampler)
		return;
	close_at(&remainders->iterator);
	close_at(&remainders->exit_link);
	dict_free(&remainders->keys);
	vec_free(&remainders->values);
}
