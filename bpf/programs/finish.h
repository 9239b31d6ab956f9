/*
 * The native unwinder's program, which every sample ends in. It unwinds, hands the walk to a
 * runtime's program where needed, and gets it back. When the stack has ended, it has it kept.
 */
#pragma once

#include "bpf/unwind/counted.h"
#include "bpf/unwind/hand_over.h"
#include "bpf/unwind/interpreter_file.h"
#include "bpf/unwind/native.h"
#include "bpf/unwind/snapshot.h"

/* Is given each walk that has ended. The file that includes this one defines it. */
static __always_inline void keep_walk(struct walk *walk);

/* Sends the frames to the recorder, unless it has them. False if the ring has no room. */
static __always_inline bool send_stack(struct walk *walk)
{
	__u64 callers = walk->frame_count ? walk->frame_count - 1 : 0;

	walk->key.stack = walk->snapshot ?: hash_add(walk->hash, walk->end);

	if (was_sent(walk->key.stack))
		return true;
	walk->stack.header = (struct event_header){ walk->key.stack, EVENT_STACK, callers };
	walk->stack.end = walk->end;
	OPAQUE(callers);
	return callers <= MAX_KERNEL_FRAMES + MAX_USER_FRAMES &&
	       send_once(&walk->stack.header,
			 offsetof(struct stack_event, frames) + callers * sizeof(struct frame),
			 false);
}

static __always_inline bool has_failed(const struct walk *walk)
{
	return walk->end != STACK_WHOLE && walk->end != STACK_INTERPRETER;
}

static __always_inline bool stopped_for_table(const struct walk *walk)
{
	if (walk->end != STACK_NO_TABLE)
		return false;

	const struct file_info *file = find_file(walk->code.object);

	return !(file && file->table.is_missing);
}

static __always_inline void finish_sample(struct walk *walk)
{
	if (walk->end == STACK_WHOLE && (walk->interpreted_cut || walk->interpreted_left))
		walk->end = STACK_INTERPRETER;
	if (walk->awaits_table)
		take_snapshot(walk);
	if (has_failed(walk))
		place_after_gap(walk);
	for (__u32 i = 0; i < MAX_COUNTED_CHAINS && i < walk->counted_count; i++)
		append_counted_chain(i);
	keep_walk(walk);
}

/* Returns the runtime whose turn it is, or RUNTIME_NATIVE once the walk is over. */
static __always_inline enum runtime_id continue_walk(struct walk *walk)
{
	if (walk->end == STACK_GOES_ON)
		unwind_native_frames(walk);
	if (walk->end == STACK_MEETS_RUNTIME) {
		walk->end = take_hand_over(walk) ? STACK_GOES_ON : STACK_TOO_DEEP;
		if (walk->end == STACK_GOES_ON)
			return walk->runtime;
	}
	if (walk->is_unwinding) {
		walk->is_unwinding = false;
		walk->awaits_table = stopped_for_table(walk);
		keep_recent_rules(walk);
		/* An interpreter that the walk did not reach still knows who called. */
		if (has_failed(walk) && recall_interpreter(walk) && !has_listed_frames(walk) &&
		    take_hand_over(walk)) {
			prepare_listing();
			return walk->runtime;
		}
	}
	finish_sample(walk);
	return RUNTIME_NATIVE;
}

NATIVE_PROGRAMS(continue_walk)
