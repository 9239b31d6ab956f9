/* HotSpot's program. It steps over the frames in the code cache, up to the next native one. */
#pragma once

#include "bpf/runtimes/hotspot/compiled.h"
#include "bpf/runtimes/hotspot/interpreted.h"
#include "bpf/runtimes/hotspot/stubs.h"
#include "bpf/unwind/runtime_kinds.h"

static __always_inline enum stack_end hotspot_step(struct hotspot_walk *java, struct walk *walk)
{
	__u64 pc = walk->registers.pc, fp = walk->registers.value[REGISTER_FP];

	if (hotspot_in(java, java->vm.interpreter, pc))
		return java->after_java ? hotspot_step_interpreted()
					: hotspot_step_innermost_interpreted();
	if (pc == java->code_start + java->vm.call_stub_return) {
		java->after_java = false;
		return fp - walk->registers.value[REGISTER_SP] < HOTSPOT_MAX_FRAME_SIZE
			       ? hotspot_return_through(walk, fp + 8)
			       : STACK_JIT;
	}
	if (java->last_leaf_stamp == java->stamp && pc >= java->last_leaf.code &&
	    pc - java->last_leaf.start < java->last_leaf.size)
		java->own = java->last_leaf;
	else if (hotspot_find_blob(pc))
		java->own = java->found;
	else
		return STACK_JIT;
	if (!java->own.method)
		return hotspot_step_stub();
	if (!walk->registers.interrupted)
		return hotspot_step_compiled();
	java->last_leaf = java->own;
	java->last_leaf_stamp = java->stamp;
	return hotspot_step_interrupted();
}

struct hotspot_walker {
	struct hotspot_walk *java;
	struct hotspot_cache *cache;
	struct walk *walk;
};

LOOP_STEP(hotspot_next_frame)
{
	struct hotspot_walker walker =
		BASIC_BPF ? (struct hotspot_walker){ hotspot_walk(), hotspot_cache(), this_walk() }
			  : *(struct hotspot_walker *)context;

	if (BASIC_BPF && (!walker.java || !walker.cache || !walker.walk))
		return 1;
	if (walker.java->after_java &&
	    (hotspot_in(walker.java, walker.java->vm.interpreter, walker.walk->registers.pc)
		     ? hotspot_step_known_interpreted(walker.java, walker.cache, walker.walk)
		     : hotspot_step_known(walker.java, walker.cache, walker.walk)))
		return 0;
	if (!hotspot_has_code(walker.java, walker.walk->registers.pc)) {
		/* Only a stub is called from native code. */
		walker.walk->end = walker.java->after_java ? STACK_JIT : STACK_GOES_ON;
		return 1;
	}

	__u32 frame_count = walker.walk->frame_count;

	walker.walk->end = hotspot_step(walker.java, walker.walk);
	if (walker.walk->end != STACK_GOES_ON && walker.walk->frame_count == frame_count)
		add_frame(walker.walk, OBJECT_PLACE, 0);
	return walker.walk->end != STACK_GOES_ON;
}

static __always_inline void hotspot_unwind(struct walk *walk)
{
	struct hotspot_walker walker = { hotspot_walk(), hotspot_cache(), walk };
	struct hotspot_walk *java = walker.java;
	__u64 key = process_key(typed_task());
	const struct runtime_process *process = find_runtime_process(key);

	if (!java || !walker.cache || !process || !(walk->registers.known >> REGISTER_FP & 1)) {
		walk->end = STACK_JIT;
		return;
	}
	if (take_first_turn(walk)) {
		hotspot_fetch_recent(java, walker.cache);
		java->vm = *(const struct hotspot_vm *)process->data;
		java->process = key;
		java->code_start = process->code_start;
		java->code_size = process->code_size;
		java->stamp = hotspot_stamp(java, walk);
		java->has_frame = false;
	}
	java->after_java = false;
	LOOP(MAX_USER_FRAMES + 1, MAX_USER_FRAMES + 1, hotspot_next_frame, &walker);
}

UNWINDING_RUNTIME(hotspot)
