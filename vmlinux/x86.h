/* Included by kernel.h. */
#pragma once

typedef struct {
	void *vdso;
} mm_context_t;

struct thread_struct {
	unsigned long fsbase;
};

struct pt_regs {
	char unread;
};

#define THREAD_POINTER thread.fsbase
