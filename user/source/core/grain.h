/* What a reader tells apart. A source may sum the rest. All zeroes asks for the files as they are.
 */
#pragma once

#include "base/clock.h"
#include "model/vital_names.h"

enum detail {
	DETAIL_FILE = 1 << 0,  /* one minute of one host at a time, in order, with its vitals */
	DETAIL_HOST = 1 << 1,  /* with its labels, scope and facts */
	DETAIL_OWNER = 1 << 2, /* the cgroup, its owner and the program */
	DETAIL_PID = 1 << 3,
	DETAIL_TID = 1 << 4,
	DETAIL_CPU = 1 << 5,
	DETAIL_SITE = 1 << 6,
	DETAIL_COUNTERS = 1 << 7,
	DETAIL_LIFETIME = 1 << 8, /* a sum's first and last slice; the last may weigh nothing */
	DETAIL_SPINNERS = 1 << 9, /* the owner and PID, of stacks that wait for a lock */
};

#define ALL_BUT(details) (~(unsigned)(details))

/* Stacks that agree in this may be summed under any one of them, or under their outline. */
enum stack_grain {
	WHOLE_STACKS,
	STACK_LEAVES,
	STACK_OUTLINES, /* as in query/rollup.h */
	STACK_WORK,	/* as in query/work.h */
};

/* A whole number of days that no recording outlasts. */
#define ANY_TIME (100000 * DAY)

_Static_assert(VITAL_COUNT < 64, "a set of vitals is one word");

#define VITALS_FROM_TO(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))
#define OWNER_VITALS VITALS_FROM_TO(VITAL_ID_UNIT, VITAL_ID_VM_ID)
#define STEAL_VITAL (UINT64_C(1) << VITAL_CPU_STEAL)
#define CPU_COUNT_VITALS VITALS_FROM_TO(VITAL_CPU_USR, VITAL_CPU_COUNTER)

struct grain {
	int64_t period; /* periods start at its multiples since 1970; 0 for slices */
	unsigned drops; /* details */
	enum stack_grain stacks;
	/* Those that it reads. With DETAIL_FILE 0 is all; without, only CPUs' counts can be had. */
	uint64_t vitals;
	bool keeps_unselected; /* rows that the selection's filters leave out */
};

static inline bool grain_keeps(const struct grain *grain, unsigned any_of_details)
{
	return ~grain->drops & any_of_details;
}
