/*
 * The recorder's store of all that samples refer to by key: stacks, and objects such as binaries,
 * JIT processes, interpreted functions and cgroups. It shares out the memory among them, and evicts
 * what has gone idle. intake.h fills it.
 */
#pragma once

#include "record/helper/helper.h"
#include "record/kernel/tables.h"
#include "record/objects/core/runtime.h"
#include "record/objects/debug_views.h"
#include "record/objects/places/questions.h"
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
	struct runtime_processes processes;
	struct places places;
	struct questions questions;
	uint64_t written, released_in; /* the last batch written, and that of the last release */
};

struct recorded_stack {
	struct entry entry;
	enum stack_end end;
	uint32_t depth;
	struct recorded_stack *finished; /* from a snapshot; it takes this one's place */
	struct frame frames[];		 /* from the leaf's caller to the root */
};

/* Returns the stack that has this key, or NULL if BPF has not sent it or it was evicted. */
const struct recorded_stack *objects_stack(const struct objects *objects, uint64_t key);
/* Returns the next frame of OBJECT_SCRIPT, or else the end of the stack's frames. */
const struct frame *objects_find_script(const struct recorded_stack *stack,
					const struct frame *from);
/* Gives a stack the frames that were unwound from its snapshot, in place of BPF's. */
void objects_finish_stack(struct recorded_stack *stack, const struct frame *frames, size_t depth,
			  enum stack_end end);

/* `runtimes` ends in NULL. All the arguments must outlive the store. */
void objects_init(struct objects *objects, const struct record_options *options,
		  const struct runtime *const *runtimes, struct sampler *sampler,
		  struct helper *helper);
void objects_free(struct objects *objects);

/* Shares out the memory for stacks and unwind tables, up to their usual limits. */
void objects_set_room(struct objects *objects, uint64_t bytes);

/* Whether anything was evicted or left out for want of room, since the last call. */
bool objects_take_shortage(struct objects *objects);

/* Gives back the mapped pages of indexes that were read since the last call. */
void objects_release_indexes(struct objects *objects);

/* These two keep a copy of what BPF has sent. */
void objects_add_stack(struct objects *objects, const struct stack_event *event);
void objects_add_cgroup(struct objects *objects, uint64_t key, const char *path);

/* BPF has started on the next batch. Returns the number of the one that it left. */
uint64_t objects_next_batch(struct objects *objects);
/* Evicts what is idle or over the limits. Batches up to `written_batch` need nothing any more. */
void objects_sweep(struct objects *objects, uint64_t written_batch);

/* Returns the path of the cgroup that has this key, or "" if it is not known. */
const char *objects_cgroup_path(const struct objects *objects, uint64_t key);
