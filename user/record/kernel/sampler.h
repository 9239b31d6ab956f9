/* The BPF side of the recorder: loads the programs, and empties their maps. */
#pragma once

#include "base/vec.h"
#include "bpf/abi/sampler.h"

#define KERNEL_BTF_PATH "/sys/kernel/btf/vmlinux"
#define MAX_OBJECTS 49152
#define MAX_FILES 4096

struct sampler_settings {
	struct sampler_config config;
	uint32_t map_entries, ring_bytes;
	uint32_t tracepoint_count;
	bool has_perf_events;
};

struct sampler {
	struct sample_bpf *skeleton;
	struct sampler_state *state; /* shared with the running programs */
	int sample, tracepoints[MAX_TRACEPOINTS], list_tasks, identify; /* programs */
	int switch_stint, settle_exit, settle_tasks;
	struct mark_set *marks;
	int files, arenas, counters, events;
	int sample_maps[SAMPLE_MAP_COUNT];
	uint32_t event_count, counter_count, map_entries, stack_entries, mark_sets;
};

/* Logs nothing but under FLAMELOG_DEBUG. sampler_advice() explains an error. */
int sampler_load(const struct sampler_settings *settings, struct sampler **loaded);
const char *sampler_advice(int error);
void sampler_free(struct sampler *sampler);

/* A new arena for unwind tables, as the map of arenas accepts it. */
int sampler_create_arena(uint32_t cells);

/* How many samples BPF saw and lost, for one event in one minute. */
struct event_tally {
	uint32_t event;
	struct tally of_all_cpus;
};

/* The samples that BPF gathered between two drains. Those with the same key are summed. */
struct drained_samples {
	VEC(struct sample_key) keys;
	/* For each key, the first value_words of a struct sample_value. See drained_value(). */
	u64_vec values;
	size_t value_words;
	VEC(struct event_tally) tallies;
	bool has_lost_counts; /* BPF had no room for some threads' counters */
};

/*
 * A drain takes these three steps. The first makes BPF write to the other of its two sample maps,
 * and returns an empty set of samples. The second waits for an RCU grace period, after which every
 * BPF program that was running, and cannot sleep, has ended. The third moves the old map's entries
 * and tallies into the set. The last two return 0 or a negative errno.
 */
struct drained_samples sampler_switch_maps(struct sampler *sampler);
int sampler_wait_for_programs(const struct sampler *sampler);
int sampler_collect(struct sampler *sampler, struct drained_samples *samples);

void drained_samples_free(struct drained_samples *samples);

/* The value of the key with that number. It has only as many counters as the sampler reads. */
static inline struct sample_value *drained_value(const struct drained_samples *samples,
						 size_t number)
{
	return (struct sample_value *)&samples->values.at[number * samples->value_words];
}

/* Each has BPF send that again when it next sees it. */
void sampler_ask_for_stack(void *context, uint64_t hash);
void sampler_ask_for_object(void *context, uint64_t key);
