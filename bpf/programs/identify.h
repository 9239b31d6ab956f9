/*
 * Describes its caller as the sampler would. The helper runs it to learn the key
 * of a file that it has mapped, and the recorder to learn its own PID namespace.
 */
#pragma once

#include "bpf/kernel/mapping.h"
#include "bpf/kernel/task.h"
#include "bpf/unwind/user_registers.h"

#define NEAR_ANCESTORS 12
#define MIN_KERNEL_STACK (16 << 10)
#define MAX_KERNEL_STACK (64 << 10)
#define FRED_PADDING 16
#define SAME_STACK_WITHIN 4096

static __always_inline __u32 root_of_init(struct task_struct *task)
{
	for (int i = 0; i < NEAR_ANCESTORS; i++) {
		task = BPF_CORE_READ(task, real_parent);
		if (local_pid(task) == 1)
			return root_key(task);
	}
	return 0;
}

/*
 * The user registers are saved at the top of the kernel stack, whose size depends on how the kernel
 * was built. The right place is the one that holds the caller's own stack pointer.
 */
static __always_inline __u32 find_user_registers(struct task_struct *task, __u64 user_stack)
{
	void *stack = BPF_CORE_READ(task, stack);

	for (__u32 size = MIN_KERNEL_STACK; size <= MAX_KERNEL_STACK; size *= 2) {
		for (__u32 padding = 0; padding <= FRED_PADDING; padding += FRED_PADDING) {
			__u32 offset = size - padding - bpf_core_type_size(struct pt_regs);
			__u64 sp = 0;

			bpf_probe_read_kernel(&sp, sizeof(sp),
					      stack + offset +
						      offsetof(struct saved_registers, sp));
			if (user_stack - sp < SAME_STACK_WITHIN)
				return offset;
		}
	}
	return 0;
}

__noinline __u64 key_of_mapped_file(__u64 address)
{
	struct mapping mapping;

	return find_mapping(FOR_IDENTIFY, BPF_CORE_READ(current_task(), mm), address, &mapping) &&
			       mapping.file
		       ? file_key(mapping.file)
		       : 0;
}

/* Linux 5.10 runs a program on request, but gives back only its 32-bit result. */
SEC("raw_tp")
int identify(struct identity_question *question)
{
	struct task_struct *task = current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	__u32 level = BPF_CORE_READ(pid, level);
	struct upid *upid = upid_at(pid, level);
	__u64 address = question->address, shift = question->shift % 64, answer = 0;

	switch (question->topic) {
	case ASK_FILE_KEY:
		answer = key_of_mapped_file(address);
		break;
	case ASK_PID_NAMESPACE:
		answer = (__u64)BPF_CORE_READ(upid, ns);
		break;
	case ASK_PID_LEVEL:
		answer = level;
		break;
	case ASK_ROOT:
		answer = root_key(task);
		break;
	case ASK_ROOT_OF_INIT:
		answer = root_of_init(task);
		break;
	case ASK_USER_REGISTERS:
		answer = find_user_registers(task, address);
		break;
	default:
		break;
	}
	return (int)(answer >> shift);
}
