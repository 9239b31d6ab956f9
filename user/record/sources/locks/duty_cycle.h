/*
 * Decides when the lock tracer's programs are attached.
 *
 * The kernel's lock tracepoints take some time while the lock is held, even if their programs do
 * nothing. So when waits are very frequent, the programs are attached only during one window of
 * each period, at a random place in it, and the waits in that window weigh more.
 */
#pragma once

#include "base/vec.h"
#include "bpf/abi/locks.h"

struct duty_cycle {
	/* The caller sets these, and sets both links to -1. */
	int begin_program, end_program;
	int sampling_map;	    /* each CPU's struct lock_sampling */
	struct lock_window *window; /* shared with the programs */
	__u64 *waiters;		    /* shared too: OPEN_WAIT_SLOTS of them, each 0 if it is free */
	bool is_limited;	    /* if not, the programs stay attached however many waits come */

	bool is_armed, is_open;
	int begin_link, end_link;
	/* Of the window that is open, or else of the next. It lasts 1/scale of the period. */
	unsigned scale;
	int64_t opens_at, length, period_end;
	uint64_t hits_before; /* how many waits had begun when the window opened */
};

/*
 * Opens the first window, unless the cycle runs. Returns 0, or logs and returns a negative errno.
 */
int duty_cycle_arm(struct duty_cycle *cycle);

/* Stops the cycle and detaches the programs. */
void duty_cycle_disarm(struct duty_cycle *cycle);

/* Opens or closes a window if that is due. Returns when to call it next, on the monotonic clock. */
int64_t duty_cycle_poll(struct duty_cycle *cycle);
