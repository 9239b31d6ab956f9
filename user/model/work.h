/*
 * Classifies CPU time as user, kernel, interrupt or guest work, and sums the steal time that a
 * hypervisor took away from all of them.
 *
 * A query about time seldom needs whole stacks, so blocks and ClickHouse also keep coarse stacks.
 * A coarse stack has only the thread's name, the mark of an incomplete stack if there is one, and a
 * leaf that stands for the kind of work. That of a wait keeps its own leaf.
 */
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

/*
 * Returns a stack's kind of work. `verdicts` caches the result for each frame. Start it empty, and
 * use it with one profile only.
 */
enum work_kind work_of_stack(const struct profile *profile, uint32_t number, u32_vec *verdicts);

/*
 * The same, but it tells waits apart too: their numbers follow those of enum work_kind, in the
 * order of enum wait_state. ClickHouse stores these numbers.
 */
unsigned activity_of_stack(const struct profile *profile, uint32_t number, u32_vec *verdicts);
const char *activity_name(unsigned activity);

/* The most frames that a coarse stack has. */
#define COARSE_DEPTH 3

/* Fills in the frames of a stack's coarse form, and returns how many there are. */
uint32_t work_coarse_stack(struct profile *profile, uint32_t number, u32_vec *verdicts,
			   uint32_t frames[COARSE_DEPTH]);

/* Steal time in buckets of the length `interval`. The first bucket begins at `start`. */
struct steal_sums {
	int64_t start, interval;
	VEC(struct steal_bucket {
		uint64_t stolen_ns;
		bool was_read;
	}) buckets;
};

/* Adds the time that was stolen from the selection's CPUs during the selection's time. */
void steal_sums_add(struct steal_sums *sums, const struct vitals *vitals,
		    const struct selection *selection);
