/*
 * Loads the sampler, which is the BPF object in bpf/programs/sample.bpf.c, and empties its maps.
 * The modules that use its programs attach them.
 */
#pragma once

#include "base/vec.h"
#include "bpf/abi/sampler.h"

#define MAX_OBJECTS 49152
#define MAX_FILES 4096

struct sampler_settings {
	struct sampler_config config;
	const char *btf_path; /* from btf_path_for() */
	uint32_t map_entries; /* in each of the two sample maps */
	uint32_t ring_bytes;  /* 0 works it out from map_entries */
	/* Only the programs that these two call for are loaded. */
	uint32_t tracepoint_count;
	bool has_perf_events;
};

struct sampler {
	struct sample_bpf *skeleton;
	bool is_basic; /* the kernel did not take the full build; see bpf/kernel/features.h */
	bool reads_no_user_memory;
	struct sampler_state *state; /* shared with the running programs */
	/* The programs' descriptors. That of a program which is not loaded is negative. */
	int sample, tracepoints[MAX_TRACEPOINTS], list_tasks, identify;
	int switch_stint, settle_exit, settle_tasks;
	/* The keys of the stacks and objects that BPF has sent already. It is shared too. */
	struct mark_set *marks;
	/* The maps' descriptors. */
	int files, runtime_processes, arenas, counters, events;
	int sample_maps[SAMPLE_MAP_COUNT];
	uint32_t event_count, counter_count, map_entries, stack_entries, mark_sets;
};

/*
 * Loads the programs and makes their maps. Returns 0 or a negative errno. It logs nothing, except
 * for libbpf's messages when FLAMELOG_DEBUG is set.
 */
int sampler_load(const struct sampler_settings *settings, struct sampler **loaded);
void sampler_free(struct sampler *sampler);

/*
 * These two let another BPF object walk stacks as the sampler does. The second gives it, before it
 * is loaded, the sampler's tables, marks and ring buffer. It returns 0 or a negative errno.
 */
struct bpf_object;
struct sampler_config sampler_config_of(const struct sampler *sampler);
int sampler_share_maps(const struct sampler *sampler, struct bpf_object *other);

/* Returns a sentence on what to do about a negative errno from loading or attaching BPF. */
const char *sampler_advice(int error);

/* Makes an array map that can hold unwind tables. Returns its descriptor or a negative errno. */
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

/* These make BPF send a stack, object or place again when it next sees it. `context` is the
 * sampler. */
void sampler_ask_for_stack(void *context, uint64_t hash);
void sampler_ask_for_object(void *context, uint64_t key);
void sampler_ask_for_place(void *context, uint64_t key);
