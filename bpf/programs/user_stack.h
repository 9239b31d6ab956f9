/* Begins the walk of the current task's user stack, which the unwinders then go on with. */
#pragma once

#include "bpf/unwind/interpreter_file.h"
#include "bpf/unwind/rules.h"

/* Adds a frame without looking for its caller. */
__noinline int add_address(__u64 address)
{
	struct walk *walk = this_walk();

	return walk && find_code(address) &&
	       add_frame(walk, walk->code.object, address - walk->code.base);
}

LOOP_STEP(add_kernel_walked)
{
	struct walk *walk = this_walk();

	return !walk || !add_address(walk->addresses[step % MAX_KERNEL_FRAMES] - (step > 0));
}

/* Reads the user registers into the walk, and returns an enum user_mode. */
__noinline int enter_user_stack(void)
{
	struct task_struct *task = typed_task();
	struct known_thread *thread = known_thread(task);
	struct walk *walk = this_walk();

	/* During an exec the registers and the address space belong to different programs. */
	if (!walk || !thread || !TASK_FIELD(task, mm) || (TASK_FIELD(task, flags) & PF_KTHREAD) ||
	    is_in_exec(task))
		return USER_NONE;

	enum user_mode mode = read_user_registers(task, &walk->saved, &walk->registers);

	if (mode == USER_NONE)
		return mode;
	fetch_recent_rules(walk, thread);
	refresh_mappings(task, thread);
	if (!thread->program && find_code(TASK_FIELD(task, mm, start_code))) {
		thread->program = announce_program(walk->code.object);
		remember_interpreter(walk);
	}
	walk->frame_limit = walk->frame_count + MAX_USER_FRAMES;
	walk->code.size = walk->memory.size = 0;
	return mode;
}

/* Leaves walk->end at STACK_GOES_ON if there are frames to unwind. */
static __always_inline void begin_user_stack(void *context, struct walk *walk)
{
	enum user_mode mode = enter_user_stack();

	if (mode == USER_NONE)
		return;
	if (mode == USER_32_BIT) {
		add_address(walk->registers.pc);
		walk->end = STACK_32_BIT;
	} else if (config.frame_pointers_only) {
		long size = bpf_get_stack(context, walk->addresses, sizeof(walk->addresses),
					  BPF_F_USER_STACK);

		LOOP(size > 0 ? (__u64)size / 8 : 0, MAX_KERNEL_FRAMES, add_kernel_walked, NULL);
		walk->end = STACK_FRAME_POINTERS;
	} else {
		walk->is_unwinding = true;
		walk->end = STACK_GOES_ON;
	}
}
