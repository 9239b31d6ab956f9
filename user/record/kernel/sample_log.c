#include "record/kernel/sample_log.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <stddef.h>

struct sample_log sample_log_sized(const struct sampler_config *config, uint32_t entries)
{
	/* Each CPU leaves its last block of a batch partly empty. */
	return (struct sample_log){ entries / LOG_BLOCK_ENTRIES + libbpf_num_possible_cpus(),
				    offsetof(struct keyed_sum, value.counters) +
					    config->counter_count * sizeof(__u64),
				    config->event_count };
}

static void move_block(struct sample_log *log, size_t block, struct drained_samples *samples)
{
	char *next = log->entries + block * LOG_BLOCK_ENTRIES * log->entry_size;

	for (int place = 0; place < LOG_BLOCK_ENTRIES; place++, next += log->entry_size) {
		struct keyed_sum *entry = (struct keyed_sum *)next;
		const uint64_t *words = (const uint64_t *)&entry->value;

		if (!entry->value.samples)
			break;
		vec_push(&samples->keys, entry->key);
		for (size_t word = 0; word < samples->value_words; word++)
			vec_push(&samples->values, words[word]);
		entry->value.samples = 0;
	}
	__atomic_store_n(&log->claims[block], 0, __ATOMIC_RELEASE);
}

static void add_tally(struct drained_samples *samples, uint32_t event, const struct tally *tally)
{
	vec_each(known, &samples->tallies) {
		struct tally *total = &known->of_all_cpus;

		if (known->event != event || total->minute != tally->minute)
			continue;
		total->seen += tally->seen;
		total->weight += tally->weight;
		total->spent_ns += tally->spent_ns;
		for (int loss = 0; loss < LOSS_COUNT; loss++)
			total->lost[loss] += tally->lost[loss];
		return;
	}
	vec_push(&samples->tallies, (struct event_tally){ event, *tally });
}

static int move_tallies(const struct sample_log *log, __u32 batch, struct drained_samples *samples)
{
	int map = log->tallies;
	__u32 count = log->event_count * TALLY_MINUTES, first = batch % 2 * count;
	size_t cpus = libbpf_num_possible_cpus();
	autofree struct tally *tallies = must_calloc(cpus, sizeof(*tallies));

	for (__u32 number = first; number < first + count; number++) {
		int error = bpf_map_lookup_elem(map, &number, tallies);
		bool was_used = false;

		for (size_t cpu = 0; cpu < cpus && !error; cpu++) {
			if (tallies[cpu].minute)
				add_tally(samples, (number - first) / TALLY_MINUTES, &tallies[cpu]);
			was_used |= tallies[cpu].minute != 0;
			tallies[cpu] = (struct tally){};
		}
		if (error ||
		    (was_used && (error = bpf_map_update_elem(map, &number, tallies, BPF_ANY))))
			return error;
	}
	return 0;
}

struct drained_samples sample_log_begin_batch(struct sample_log *log)
{
	__atomic_fetch_add(&log->state->batch, 1, __ATOMIC_SEQ_CST);
	return (struct drained_samples){
		.value_words = (log->entry_size - sizeof(struct sample_key)) / sizeof(__u64)
	};
}

int sample_log_collect(struct sample_log *log, struct drained_samples *samples)
{
	__u32 batch = log->state->batch - 1;

	for (size_t block = 0; block < log->block_count; block++)
		if (__atomic_load_n(&log->claims[block], __ATOMIC_RELAXED) == LOG_CLAIM(batch))
			move_block(log, block, samples);
	samples->has_lost_counts =
		__atomic_exchange_n(&log->state->has_lost_counts, 0, __ATOMIC_RELAXED);
	return move_tallies(log, batch, samples);
}

void drained_samples_free(struct drained_samples *samples)
{
	vec_free(&samples->keys);
	vec_free(&samples->values);
	vec_free(&samples->tallies);
}
