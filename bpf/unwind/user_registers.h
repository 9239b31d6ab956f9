/* The registers that a task had when it last entered the kernel, in DWARF's order. */
#pragma once

#include "bpf/kernel/maps.h"
#include "bpf/unwind/step.h"

enum user_mode {
	USER_NONE, /* a worker that never leaves the kernel */
	USER_32_BIT,
	USER_64_BIT,
};

/* The start of struct pt_regs, which is part of the kernel's ABI. */
struct saved_registers {
#if UNWIND_ARM64
	__u64 x[31], sp, pc, pstate;
#else
	__u64 r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
	__u64 orig_rax, pc, cs, flags, sp, ss;
#endif
};

/* What a program on a perf event is given: struct bpf_perf_event_data. */
struct sample_context {
	struct saved_registers registers;
	__u64 period;
};

#define ARM64_32_BIT_STATE 0x10
#define X86_32_BIT_CODE_SEGMENT 0x23

static __always_inline enum user_mode read_user_registers(struct task_struct *task,
							  struct saved_registers *saved,
							  struct unwind_registers *registers)
{
	__u64 *value = registers->value;

	bpf_probe_read_kernel(saved, sizeof(*saved), (void *)user_registers_address(task));
	registers->pc = saved->pc;
	registers->interrupted = true;
#if UNWIND_ARM64
	bool is_32_bit = saved->pstate & ARM64_32_BIT_STATE;

	for (int i = 0; i < REGISTER_SP; i++)
		value[i] = saved->x[i];
	registers->known = ~0U;
#else
	bool is_32_bit = (__u16)saved->cs == X86_32_BIT_CODE_SEGMENT;

	value[0] = saved->rax, value[1] = saved->rdx, value[2] = saved->rcx;
	value[3] = saved->rbx, value[4] = saved->rsi, value[5] = saved->rdi;
	value[6] = saved->rbp, value[8] = saved->r8, value[9] = saved->r9;
	value[10] = saved->r10, value[11] = saved->r11, value[12] = saved->r12;
	value[13] = saved->r13, value[14] = saved->r14, value[15] = saved->r15;
	registers->known = 0xffff;
#endif
	value[REGISTER_SP] = saved->sp;
	if (!saved->pc && !saved->sp)
		return USER_NONE;
	return is_32_bit ? USER_32_BIT : USER_64_BIT;
}
