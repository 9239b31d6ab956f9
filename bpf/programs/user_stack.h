/* Begins the walk of the current task's user stack, which the unwinders then go on with. */
#pragma once

#include "bpf/unwind/interpreter_file.h"
#include "bpf/unwind/rules.h"

/* Adds a frame without looking for its caller. */
__noinline int add_address(struct walk *walk, __u64 address)
{
	return walk && find_code(walk, address) &&
	       add_frame(walk, walk->code.object, address - walk->code.base);
}

static long add_kernel_walked(__u32 depth, struct walk **walk)
{
	return !add_address(*walk, (*walk)->addresses[depth % MAX_KERNEL_FRAMES] - (depth > 0));
}

/* Leaves walk->end at STACK_GOES_ON if there are frames to unwind. */
static __always_inline void begin_user_stack(void *context, struct task_struct *task,
					     struct known_thread *thread, struct walk *walk)
{
	/* During an exec the registers and the address space belong to different programs. */
	if (!task->mm || (task->flags & PF_KTHREAD) || is_in_exec(task))
		return;

	enum user_mode mode = read_user_registers(task, &walk->saved, &walk->registers);

	if (mode == USER_NONE)
		return;
	refresh_mappings(task, thread);
	if (!thread->program && find_code(walk, task->mm->start_code)) {
		thread->program = announce_program(walk->code.object);
		remember_interpreter(walk);
	}
	walk->frame_limit = walk->frame_count + MAX_USER_FRAMES;
	walk->code.size = walk->memory.size = 0;

	if (mode == USER_32_BIT) {
		add_address(walk, walk->registers.pc);
		walk->end = STACK_32_BIT;
	} else if (config.frame_pointers_only) {
		long size = bpf_get_stack(context, walk->addresses, sizeof(walk->addresses),
					  BPF_F_USER_STACK);

		bpf_loop(size > 0 ? (__u64)size / 8 : 0, add_kernel_walked, &walk, 0);
		walk->end = STACK_FRAME_POINTERS;
	} else {
		fetch_recent_rules(walk, thread);
		walk->is_unwinding = true;
		walk->end = STACK_GOES_ON;
	}
}
