/* The registers that a task had when it last entered the kernel, in DWARF's order. */
#pragma once

#include "bpf/maps.h"
#include "bpf/unwind_step.h"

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
							  struct unwind_registers *registers)
{
	struct saved_registers *saved = (void *)bpf_task_pt_regs(task);
	__u64 *value = registers->value;
	bool is_32_bit;

	registers->interrupted = true;
#if UNWIND_ARM64
	__u64 pstate = 0;

	/* x0 to x30, sp and pc are in the same order in both. */
	bpf_probe_read_kernel(registers, offsetof(struct saved_registers, pstate), saved);
	bpf_probe_read_kernel(&pstate, sizeof(pstate), &saved->pstate);
	is_32_bit = pstate & ARM64_32_BIT_STATE;
	registers->known = ~0U;
#else
	struct saved_registers copy;

	bpf_probe_read_kernel(&copy, sizeof(copy), saved);
	value[0] = copy.rax, value[1] = copy.rdx, value[2] = copy.rcx, value[3] = copy.rbx;
	value[4] = copy.rsi, value[5] = copy.rdi, value[6] = copy.rbp, value[7] = copy.sp;
	value[8] = copy.r8, value[9] = copy.r9, value[10] = copy.r10, value[11] = copy.r11;
	value[12] = copy.r12, value[13] = copy.r13, value[14] = copy.r14, value[15] = copy.r15;
	registers->pc = copy.pc;
	is_32_bit = (__u16)copy.cs == X86_32_BIT_CODE_SEGMENT;
	registers->known = 0xffff;
#endif
	if (!registers->pc && !value[REGISTER_SP])
		return USER_NONE;
	return is_32_bit ? USER_32_BIT : USER_64_BIT;
}
