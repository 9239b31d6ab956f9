/* Included by kernel.h. */
#pragma once

typedef struct {
	void *vdso;
} mm_context_t;

struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
};

struct pt_regs {
	__u64 orig_x0;
	__s32 syscallno;
};

#define THREAD_POINTER thread.uw.tp_value
