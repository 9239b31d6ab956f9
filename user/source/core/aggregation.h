/*
 * How much detail a query needs, like the GROUP BY clause of SQL. A source may add up samples that
 * agree in everything that the query groups by, which is what makes a long range quick to read.
 * It may also return more detail than was asked for, so a reader must still do its own sums.
 *
 * For example, a timeline of each host in steps of a minute asks for
 * { .period = MINUTE, .group_by = DIM_HOST, .stacks = COARSE_STACKS }.
 */
#pragma once

#include "base/clock.h"
#include "model/selection.h"

/* What a query can group by, besides time and the stack. */
enum dimension {
	DIM_FILE = 1 << 0,  /* each minute of each host comes alone, in order, with its vitals */
	DIM_HOST = 1 << 1,  /* the host, with its labels, scope and facts */
	DIM_OWNER = 1 << 2, /* the cgroup, its owner and the program */
	DIM_PID = 1 << 3,
	DIM_TID = 1 << 4,
	DIM_CPU = 1 << 5,
	DIM_SITE = 1 << 6,     /* the address and the source line */
	DIM_COUNTERS = 1 << 7, /* the hardware counters' values */
	DIM_LIFETIME = 1 << 8, /* a group's first and last slice; the last row may have no weight */
	DIM_SPINNERS = 1 << 9, /* the owner and the PID, but only of stacks that wait for a lock */
	ALL_DIMENSIONS = (1 << 10) - 1,
};

/*
 * How much of a stack a query looks at, from the most to the least. Stacks that agree in that much
 * may be added up under any one of them, or under their coarse stack.
 */
enum stack_detail {
	WHOLE_STACKS,
	STACK_LEAVES,
	COARSE_STACKS, /* the thread's name and the kind of work; see model/work.h */
	STACK_WORK,    /* only the kind of work */
};

/* The period of a query that ignores time. It is whole days, and no recording outlasts it. */
#define ANY_TIME (100000 * DAY)

_Static_assert(VITAL_COUNT < 64, "a set of vitals is one word");

/* Sets of vitals, with one bit for each value of enum vital. */
#define VITALS_FROM_TO(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))
#define OWNER_VITALS VITALS_FROM_TO(VITAL_ID_UNIT, VITAL_ID_VM_ID)
#define STEAL_VITAL (UINT64_C(1) << VITAL_CPU_STEAL)
#define CPU_COUNT_VITALS VITALS_FROM_TO(VITAL_CPU_USR, VITAL_CPU_COUNTER)

struct aggregation {
	/* The length of a time bucket. Buckets are aligned to 1970. 0 keeps the recorded slices. */
	int64_t period;
	unsigned group_by; /* a set of enum dimension */
	enum stack_detail stacks;
	/*
	 * The set of vitals that the query reads. With DIM_FILE, 0 means all of them. Without
	 * DIM_FILE, only those in CPU_COUNT_VITALS are available.
	 */
	uint64_t vitals;
	bool keeps_unselected; /* the query also needs the rows that the selection filters out */
	/*
	 * With DIM_FILE, a file may still be a block's sum of the minutes in a bucket of this
	 * length. Its tasks then have marks, and its levels have ranges. With 0 it is always one
	 * minute.
	 */
	int64_t file_period;
	/* The profile's tracks will do in place of its stacks and vitals, where a block has them.
	 */
	bool takes_tracks;
	/* Thinned time is to be left out, rather than read without its sites or PIDs. */
	bool needs_all_detail;
};

/* Asks for the samples and the vitals exactly as they were recorded. */
#define NO_AGGREGATION ((struct aggregation){ .group_by = ALL_DIMENSIONS })

/* Returns whether the query groups by at least one of these dimensions. */
static inline bool groups_by(const struct aggregation *aggregation, unsigned dimensions)
{
	return aggregation->group_by & dimensions;
}

/* Returns whether the query needs nothing that ClickHouse's rollups lose, to group by or to filter
 * by. */
bool source_can_use_rollups(const struct selection *selection,
			    const struct aggregation *aggregation);

/* Returns whether coarse stacks are enough for the query and for the selection's filters. */
bool source_can_use_coarse_stacks(const struct selection *selection,
				  const struct aggregation *aggregation);
