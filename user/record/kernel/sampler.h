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

struct event_tally {
	uint32_t event;
	struct tally of_all_cpus;
};

/* What BPF gathered between two drains. */
struct harvest {
	VEC(struct sample_key) keys;
	u64_vec values; /* for each key, the start of a struct sample_value */
	size_t value_words;
	VEC(struct event_tally) tallies; /* one for each event and minute */
	bool has_lost_counts;
};

/* Switches BPF to the other map, waits until it has left this one, and empties it. */
int sampler_drain(struct sampler *sampler, struct harvest *harvest);
void harvest_free(struct harvest *harvest);

static inline const struct sample_value *harvest_value(const struct harvest *harvest, size_t number)
{
	return (const struct sample_value *)&harvest->values.at[number * harvest->value_words];
}

/* Each has BPF send that again when it next sees it. */
void sampler_ask_for_stack(void *context, uint64_t hash);
void sampler_ask_for_object(void *context, uint64_t key);
