/* What kind of work a stack's samples were, and the time that a hypervisor took from all of it. */
#pragma once

#include "model/selection.h"

enum work_kind {
	WORK_USER,
	WORK_KERNEL,
	WORK_IRQ,
	WORK_GUEST,
	WORK_KIND_COUNT,
};

extern const char *const work_names[WORK_KIND_COUNT];

/* `verdicts` remembers what each frame is, from call to call. */
enum work_kind work_of_stack(const struct profile *profile, uint32_t number, u32_vec *verdicts);

/* Adds a frame that makes a stack that kind of work, as its leaf. */
uint32_t work_add_frame(struct profile *profile, enum work_kind kind);

#define COARSE_DEPTH 3

/* An outline up to that leaf: the thread's name, and the mark of an incomplete stack. */
uint32_t work_start_coarse_stack(const struct profile *profile, struct stack stack,
				 uint32_t frames[COARSE_DEPTH]);

/* Steal time in buckets of equal length. The first is that of `start`. */
struct steal_sums {
	int64_t start, interval;
	VEC(struct steal_bucket {
		uint64_t stolen_ns;
		bool was_read;
	}) buckets;
};

/* Adds what the selection's CPUs lost in its time. */
void steal_sums_add(struct steal_sums *sums, const struct vitals *vitals,
		    const struct selection *selection);
