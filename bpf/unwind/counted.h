/*
 * Interpreted frames that have no anchors. A runtime's program lists them, and says which of them
 * began a call of the interpreter's loop. bpf/abi/script_code.h says what becomes of them.
 */
#pragma once

#include "bpf/abi/script_code.h"
#include "bpf/unwind/interpreted.h"

static __always_inline bool list_counted(struct walk *walk, __u64 object, __u64 offset,
					 bool enters_loop)
{
	return list_interpreted(walk, object,
				(__u32)offset | (enters_loop ? SCRIPT_ENTERS_LOOP : 0));
}

/* Makes a chain of the frames that were listed since the last one. False if there is no room. */
static __always_inline bool end_counted_chain(struct walk *walk, __u64 witness)
{
	__u32 first = walk->chained_count, count = walk->interpreted_count - first;

	walk->chained_count += count;
	if (!count || walk->counted_count >= MAX_COUNTED_CHAINS)
		return !count;
	walk->counted[walk->counted_count++ % MAX_COUNTED_CHAINS] = (struct counted_chain){
		{ first, walk->interpreted_count }, walk->runtime, witness
	};

	/* In a stack that is too deep, they get half of what is left. */
	__u32 room = (walk->frame_limit - walk->frame_count) / 2;

	if (room > count + 1)
		room = count + 1;
	walk->frame_limit -= room;
	walk->kept_room += room;
	return true;
}

LOOP_STEP(append_counted_frame)
{
	struct interpreted_frames *list = interpreted();
	struct walk *walk = this_walk();

	if (!list || !walk)
		return 1;

	__u64 index = walk->anchor_start + step;

	OPAQUE(index);
	return index >= MAX_USER_FRAMES ||
	       !add_frame(walk, list->frames[index].object, list->frames[index].offset);
}

/* Call it when the native walk is over. */
__noinline int append_counted_chain(__u32 number)
{
	struct walk *walk = this_walk();

	if (!walk)
		return 0;

	const struct counted_chain *chain = &walk->counted[number % MAX_COUNTED_CHAINS];
	__u32 count = chain->frames.end - chain->frames.next;

	walk->frame_limit += walk->kept_room;
	walk->kept_room = 0;
	/* While fibers are being switched, the frames are those of another stack. */
	if (walk->end == STACK_WHOLE && chain->witness > walk->registers.value[REGISTER_SP]) {
		walk->end = STACK_INTERPRETER;
		return 0;
	}
	if (walk->frame_count + count >= walk->frame_limit)
		walk->end = STACK_TOO_DEEP;
	add_frame(walk, OBJECT_SCRIPT,
		  chain->runtime | (walk->is_in_coroutine ? SCRIPT_IN_COROUTINE : 0));
	walk->anchor_start = chain->frames.next;
	LOOP(count, MAX_USER_FRAMES, append_counted_frame, NULL);
	return 0;
}
