/*
 * An object is something that samples refer to by a key: a binary, a process with JIT code, an
 * interpreted function, a cgroup. Its type says how to get names for the code in it.
 */
#pragma once

#include "base/clock.h"
#include "bpf/abi/sampler.h"
#include "model/metadata.h"
#include "model/profile.h"
#include "record/objects/core/registry.h"
#include "symbolizer/index/index.h"

/* A frame before it is written. The strings need last only until the caller has written it. */
struct named_frame {
	const char *function;
	enum frame_kind kind;
	const char *file; /* NULL if it is not known */
	uint32_t line;
};

/* The question what one address is called, and the answer. */
struct naming {
	const struct sample_key *sample;
	struct metadata *metadata; /* of the file that the sample goes into; it takes advice */

	/* The function, after the calls that were inlined into it at that address. */
	struct named_frame frames[1 + MAX_INLINE_DEPTH];
	size_t frame_count;
	const char *module;
	char build_id[2 * INDEX_MAX_BUILD_ID + 1];
	uint64_t address;		  /* in the module */
	char made_up_name[NAME_MAX + 32]; /* room for a function that has no symbol */

	const char *advice;   /* for the sample's process. It lasts as long as the object */
	uint8_t loop_runtime; /* the interpreter whose loop this is the entry of, or 0 */
	bool is_loop_body;
	bool is_in_loaded_code; /* of the kernel: a module or a BPF program */
	bool depends_on_time;	/* the name holds for this sample alone */
	bool hides_callers;	/* the frames above this one cannot be trusted */
	bool has_gap;		/* one of the frames is a gap */
	bool lends_line;	/* to native code that it calls, where that has no lines */
	bool omits_source;	/* a frame's text is only its function */
};

static inline void naming_add(struct naming *naming, struct named_frame frame)
{
	naming->frames[naming->frame_count++] = frame;
}

struct object_type {
	struct entry_type entry;
	/* Optional: a sample has the object, so ask the helper for whatever its names need. */
	void (*prepare)(struct entry *object, const struct sample_key *sample);
	/* Optional: gives back the pages of its mapped indexes. */
	void (*release_indexes)(struct entry *object);
	/* Adds at least one frame. NULL for objects that are no code. Only a leaf needs a line. */
	void (*name)(struct entry *object, uint64_t offset, bool is_leaf, struct naming *naming);
	/* An interpreter listed its frames, so they hold even where the native ones do not. */
	bool is_interpreted;
};

static inline const struct object_type *object_type(const struct entry *object)
{
	return (const struct object_type *)object->type;
}

/* Call it when the object may give other names than before, so that none is reused. */
static inline void object_rename(struct entry *object)
{
	object->renamed_at = monotonic_now();
}
