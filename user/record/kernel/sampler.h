/*
 * Loads the sampler, which is the BPF object in bpf/programs/sample.bpf.c.
 * The modules that use its programs attach them.
 */
#pragma once

#include "record/kernel/sample_log.h"

#define MAX_OBJECTS 49152
#define MAX_FILES 4096

struct sampler_settings {
	struct sampler_config config;
	const char *btf_path; /* from btf_path_for() */
	uint32_t map_entries; /* in the log of samples */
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
	int switch_stint, settle_exit, settle_tasks, count_switches;
	/* The keys of the stacks and objects that BPF has sent already. It is shared too. */
	struct mark_set *marks;
	/* The maps' descriptors. */
	int files, runtime_processes, arenas, counters, events;
	struct {
		int outer, inner;
	} barrier; /* for sampler_wait_for_programs() */
	struct sample_log log;
	uint32_t counter_count, stack_entries, mark_sets;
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

/*
 * Waits for an RCU grace period, after which every BPF program that was running, and cannot sleep,
 * has ended. Returns 0 or a negative errno.
 */
int sampler_wait_for_programs(const struct sampler *sampler);

/* These make BPF send a stack, object or place again when it next sees it. `context` is the
 * sampler. */
void sampler_ask_for_stack(void *context, uint64_t hash);
void sampler_ask_for_object(void *context, uint64_t key);
void sampler_ask_for_place(void *context, uint64_t key);
