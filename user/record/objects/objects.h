/*
 * Everything that samples refer to by key: stacks, binaries, JIT processes,
 * interpreted functions and cgroups. This takes BPF's events in, and hands each
 * to the file for its kind. A kind names its own frames, through object_type.
 */
#pragma once

#include "base/clock.h"
#include "model/profile.h"
#include "record/helper/helper.h"
#include "record/kernel/tables.h"
#include "record/objects/debug_views.h"
#include "record/objects/registry.h"
#include "record/objects/snapshots.h"
#include "record/options.h"
#include "record/vitals/monitor.h"
#include "symbolizer/index/index.h"

struct objects {
	const struct record_options *options;
	struct sampler *sampler;
	struct helper *helper;
	struct monitor *monitor; /* is told of each new cgroup, once sampling has begun */
	struct registry stacks, all;
	struct tables tables;
	struct snapshots snapshots;
	struct debug_views debug_views;
	uint64_t written, released_in; /* batches */
};

/* What one address is called: a function, and the calls inlined into it there. */
struct naming {
	struct profile *profile;
	struct metadata *metadata;
	const struct sample_key *sample;

	uint32_t frames[1 + MAX_INLINE_DEPTH]; /* innermost first */
	size_t frame_count;
	struct site site;
	bool runs_script;	/* an interpreter's loop, which has interpreted frames below it */
	bool is_in_loaded_code; /* of the kernel: a module or a BPF program */
	bool depends_on_time;	/* so that the name holds for this sample alone */
	bool hides_callers;	/* the frames above this one cannot be trusted */
};

struct object_type {
	struct entry_type entry;
	/* Optional: a sample has the object, so ask the helper for whatever its names need. */
	void (*prepare)(struct entry *object, const struct sample_key *sample);
	/* Optional: gives back the pages of its mapped indexes. */
	void (*release_indexes)(struct entry *object);
	/* NULL for objects that are no code. The site is needed only for a leaf. */
	void (*name)(struct entry *object, uint64_t offset, bool is_leaf, struct naming *naming);
	bool is_interpreted;
};

static inline const struct object_type *object_type(const struct entry *object)
{
	return (const struct object_type *)object->type;
}

static inline void object_rename(struct entry *object)
{
	object->renamed_at = monotonic_now();
}

static inline void naming_add(struct naming *naming, const char *name, enum frame_kind kind)
{
	naming->frames[naming->frame_count++] =
		profile_add_frame(naming->profile, name, kind, naming->site.module);
}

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
		  struct sampler *sampler, struct helper *helper);
void objects_free(struct objects *objects);

/* Shares out the memory for stacks and unwind tables, up to their usual limits. */
void objects_set_room(struct objects *objects, uint64_t bytes);

/* Whether anything was evicted or left out for want of room, since the last call. */
bool objects_take_shortage(struct objects *objects);

void objects_release_indexes(struct objects *objects);

void objects_take_event(struct objects *objects, const void *event);

/* BPF has started on the next batch. Returns the number of the one that it left. */
uint64_t objects_next_batch(struct objects *objects);
void objects_sweep(struct objects *objects, uint64_t written_batch);

/* "" if it is not known. */
const char *objects_cgroup_path(const struct objects *objects, uint64_t key);
