/*
 * Frames of an interpreted language. A runtime's program lists them, innermost
 * first, each with an anchor: an address in the native frame of the interpreter
 * call that runs it. The unwinder places them as it passes each anchor.
 */
#pragma once

#include "bpf/unwind/walk.h"

struct interpreted_frames {
	struct frame frames[MAX_USER_FRAMES];
	/* Only the outermost frame of each interpreter call has one. The rest have 0. */
	__u64 anchors[MAX_USER_FRAMES];
};

PER_CPU(struct interpreted_frames, interpreted)

/* Whether walk->runtime has had its turn to list frames for this sample. */
static __always_inline bool has_listed_frames(const struct walk *walk)
{
	return walk->listed_runtimes >> walk->runtime % 32 & 1;
}

/* Adds the next frame towards the root to the list. False if the list is full. */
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
LOOP_STEP(spread_anchor)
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
		walk->anchor_start = list->anchors[index];
	list->anchors[index] = walk->anchor_start;
	return 0;
}

/* Makes a chain of the frames that were listed since the last one. */
static __always_inline void end_chain(struct walk *walk)
{
	__u32 first = walk->chained_count, count = walk->interpreted_count - first;

	if (!count)
		return;
	walk->anchor_start = 0;
	LOOP(count, MAX_USER_FRAMES, spread_anchor, NULL);
	walk->chains[walk->chain_count++ % MAX_CHAINS] =
		(struct chain){ first, walk->interpreted_count };
	walk->chained_count += count;
	walk->anchored_count += count;
	walk->interpreted_left += count;
}

LOOP_STEP(place_next_interpreted)
{
	struct interpreted_frames *list = interpreted();
	struct walk *walk = this_walk();

	if (!list || !walk)
		return 1;
	for (__u32 i = 0; i < MAX_CHAINS && i < walk->chain_count; i++) {
		__u64 index = walk->chains[i].next;

		OPAQUE(index);
		if (index >= MAX_USER_FRAMES || index >= walk->chains[i].end ||
		    list->anchors[index] < walk->anchor_start ||
		    list->anchors[index] > walk->anchor_last)
			continue;
		walk->chains[i].next++;
		walk->interpreted_left--;
		return !add_frame(walk, list->frames[index].object, list->frames[index].offset);
	}
	return 1;
}

/* Adds the frames whose anchors lie at these stack addresses. */
__noinline int place_interpreted(__u64 start, __u64 last)
{
	struct walk *walk = this_walk();

	if (!walk)
		return 0;
	walk->anchor_start = start;
	walk->anchor_last = last;
	LOOP(MAX_USER_FRAMES, MAX_USER_FRAMES, place_next_interpreted, NULL);
	return 0;
}

/* The native walk has failed, but the interpreter still knows who called. */
static __always_inline void place_after_gap(struct walk *walk)
{
	/* Only native frames could tell in which order several chains come. */
	if (walk->interpreted_left && walk->chain_count == 1 && add_frame(walk, OBJECT_GAP, 0))
		place_interpreted(0, ~0ULL);
}
