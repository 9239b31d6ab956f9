/*
 * Frames of an interpreted language. A runtime's reader lists them, innermost
 * first, each with an anchor: an address in the native frame of the interpreter
 * call that runs it. The unwinder places them as it passes each anchor.
 */
#pragma once

#include "bpf/walk.h"

struct interpreted_frames {
	struct frame frames[MAX_USER_FRAMES];
	/* Only the outermost frame of each interpreter call has one. The rest have 0. */
	__u64 anchors[MAX_USER_FRAMES];
};

PER_CPU(struct interpreted_frames, interpreted)

static __always_inline bool list_interpreted(struct walk *walk, __u64 object, __u64 offset)
{
	struct interpreted_frames *list = interpreted();
	__u64 index = walk->interpreted_count;

	OPAQUE(index);
	if (!list || index >= MAX_USER_FRAMES)
		return false;
	list->frames[index] = (struct frame){ object, offset };
	list->anchors[index] = 0;
	walk->interpreted_count++;
	return true;
}

/* Ends the frames of one interpreter call. */
static __always_inline void anchor_interpreted(struct walk *walk, __u64 anchor)
{
	struct interpreted_frames *list = interpreted();
	__u64 last = walk->interpreted_count - 1ULL;

	OPAQUE(last);
	if (list && last < MAX_USER_FRAMES && !list->anchors[last])
		list->anchors[last] = anchor;
}

/* Gives each frame the anchor of its call. The list is walked from its end. */
static long spread_anchor(__u32 step, __u64 *anchor)
{
	struct interpreted_frames *list = interpreted();
	struct walk *walk = this_walk();

	if (!list || !walk)
		return 1;

	__u64 index = walk->interpreted_count - 1ULL - step;

	OPAQUE(index);
	if (index >= MAX_USER_FRAMES)
		return 1;
	if (list->anchors[index])
		*anchor = list->anchors[index];
	list->anchors[index] = *anchor;
	return 0;
}

static __always_inline void finish_interpreted(struct walk *walk)
{
	__u64 anchor = 0;

	bpf_loop(walk->interpreted_count, spread_anchor, &anchor, 0);
}

struct native_frame {
	__u64 start, end;
};

static long place_next_interpreted(__u32 step, struct native_frame *native)
{
	struct interpreted_frames *list = interpreted();
	struct walk *walk = this_walk();

	if (!list || !walk)
		return 1;

	__u64 index = walk->interpreted_next;

	OPAQUE(index);
	if (index >= MAX_USER_FRAMES || index >= walk->interpreted_count ||
	    list->anchors[index] < native->start || list->anchors[index] >= native->end)
		return 1;
	walk->interpreted_next++;
	return !add_frame(walk, list->frames[index].object, list->frames[index].offset);
}

/* Adds the frames that the native frame between these stack addresses runs. */
__noinline int place_interpreted(__u64 start, __u64 end)
{
	struct native_frame native = { start, end };

	return bpf_loop(MAX_USER_FRAMES, place_next_interpreted, &native, 0) > 0;
}
