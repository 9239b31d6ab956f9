/* The BPF side of lock tracing. All but the first two functions do nothing with NULL. */
#pragma once

#include "bpf/abi/locks.h"
#include "model/metadata.h"
#include "record/options.h"

struct lock_tracer;

/* `state` is the sampler's, and must outlive the tracer. These two log their errors. */
int lock_tracer_load(const struct record_options *options, const struct sampler_config *config,
		     const struct sampler_state *state, struct lock_tracer **loaded);
int lock_tracer_arm(struct lock_tracer *tracer);

/* Returns when it must be called next, on the monotonic clock. */
int64_t lock_tracer_poll(struct lock_tracer *tracer);

/* The kernel's tracepoints are then as if there were no tracer. */
void lock_tracer_disarm(struct lock_tracer *tracer);
void lock_tracer_free(struct lock_tracer *tracer);

struct drained_waits {
	struct time_span span; /* of no length if nothing was traced */
	VEC(struct lock_sum) sums;
	VEC(struct lock_stack) stacks;
	uint64_t lost;
	uint64_t secret; /* turns locks' addresses into numbers that give none away */
};

/* Running programs must end between these two, as they do in sampler_drain(). */
void lock_tracer_switch_tables(struct lock_tracer *tracer);
void lock_tracer_collect(struct lock_tracer *tracer, struct time_span since_last,
			 struct drained_waits *waits);

void drained_waits_free(struct drained_waits *waits);
