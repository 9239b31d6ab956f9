/*
 * Attaches the tracer's programs. The kernel's tracepoints cost some time under the
 * lock even with programs that do nothing. So in a storm they are attached only for
 * a part of each period, at a random place in it, and the waits there weigh more.
 */
#pragma once

#include "base/vec.h"
#include "bpf/abi/locks.h"

struct duty_cycle {
	int begin_program, end_program, gates;
	struct lock_window *window; /* these two are shared with the programs */
	__u64 *waiters;
	bool thins_storms;

	bool is_armed, is_open;
	int begin_link, end_link;
	unsigned scale; /* of the window that is open, or else of the next */
	int64_t opens_at, length, period_end;
	uint64_t hits_before;
};

/* Logs its errors. */
int duty_cycle_arm(struct duty_cycle *cycle);
void duty_cycle_disarm(struct duty_cycle *cycle);

/* Opens or closes a window if that is due. Returns when to call it next, on the monotonic clock. */
int64_t duty_cycle_poll(struct duty_cycle *cycle);
