/*
 * The recorder's store of all that samples refer to by key: stacks, and objects such as binaries,
 * JIT processes, interpreted functions and cgroups. It shares out the memory among them, and evicts
 * what has gone idle. intake.h fills it.
 */
#pragma once

#include "record/helper/helper.h"
#include "record/kernel/tables.h"
#include "record/objects/debug_views.h"
#include "record/objects/runtime.h"
#include "record/options.h"
#include "record/vitals/monitor.h"

struct objects {
	const struct record_options *options;
	const struct runtime *const *runtimes;
	struct sampler *sampler;
	struct helper *helper;
	struct monitor *monitor; /* is told of each new cgroup, once sampling has begun */
	struct registry stacks, all;
	struct tables tables;
	struct debug_views debug_views;
	uint64_t written, released_in; /* batches */
};

struct recorded_stack {
	struct entry entry;
	enum stack_end end;
	uint32_t depth;
	struct recorded_stack *finished; /* from a snapshot; it takes this one's place */
	struct frame frames[];		 /* from the leaf's caller to the root */
};

/* NULL if it is not known. */
const struct recorded_stack *objects_stack(const struct objects *objects, uint64_t key);
void objects_finish_stack(struct recorded_stack *stack, const struct frame *frames, size_t depth,
			  enum stack_end end);

void objects_init(struct objects *objects, const struct record_options *options,
		  const struct runtime *const *runtimes, struct sampler *sampler,
		  struct helper *helper);
void objects_free(struct objects *objects);

/* Shares out the memory for stacks and unwind tables, up to their usual limits. */
void objects_set_room(struct objects *objects, uint64_t bytes);

/* Whether anything was evicted or left out for want of room, since the last call. */
bool objects_take_shortage(struct objects *objects);

void objects_release_indexes(struct objects *objects);

void objects_add_stack(struct objects *objects, const struct stack_event *event);
void objects_add_cgroup(struct objects *objects, uint64_t key, const char *path);

/* BPF has started on the next batch. Returns the number of the one that it left. */
uint64_t objects_next_batch(struct objects *objects);
void objects_sweep(struct objects *objects, uint64_t written_batch);

/* "" if it is not known. */
const char *objects_cgroup_path(const struct objects *objects, uint64_t key);
