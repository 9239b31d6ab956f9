/*
 * Loads the lock tracer of bpf/programs/locks.bpf.c, turns it on and off, and empties its tables.
 * While it is on, or "armed", its duty cycle decides when the programs are attached.
 */
#pragma once

#include "bpf/abi/locks.h"
#include "model/metadata.h"
#include "record/options.h"

struct lock_tracer;

/*
 * Loads the programs without attaching them. `config` gives the scope and the slice. `state` is the
 * sampler's, and must outlive the tracer. Returns 0, or logs an error and returns a negative errno.
 */
int lock_tracer_load(const struct record_options *options, const struct sampler_config *config,
		     const struct sampler_state *state, struct lock_tracer **loaded);

/* Disarms the tracer and frees it. NULL is allowed. */
void lock_tracer_free(struct lock_tracer *tracer);

/* Starts tracing, unless it is on. Returns 0, or logs an error and returns a negative errno. */
int lock_tracer_arm(struct lock_tracer *tracer);

/* Detaches the programs, so that the kernel's tracepoints cost nothing again. */
void lock_tracer_disarm(struct lock_tracer *tracer);

/* Runs the duty cycle. Returns when it must be called next, on the monotonic clock. */
int64_t lock_tracer_poll(struct lock_tracer *tracer);

/* The waits that were traced between two drains. */
struct drained_waits {
	struct time_span span; /* empty if the tracer was not armed */
	VEC(struct lock_sum) sums;
	VEC(struct lock_stack) stacks;
	uint64_t lost; /* waits that found no room, or whose end never came */
	/* The seed with which a lock's address is hashed, so that no kernel address is stored. */
	uint64_t secret;
};

/*
 * A drain takes these two steps. The first makes BPF write to the other half of each table. The
 * second moves the old halves into *waits, which the caller frees. Between the two, the programs
 * that were running must have ended, as they have after sampler_wait_for_programs().
 */
void lock_tracer_switch_tables(struct lock_tracer *tracer);
void lock_tracer_collect(struct lock_tracer *tracer, struct time_span since_last,
			 struct drained_waits *waits);

void drained_waits_free(struct drained_waits *waits);
