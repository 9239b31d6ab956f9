/* Sums or averages every vital of a selection over each period, for `stat --vitals`. */
#pragma once

#include "analysis/core/periods.h"

struct vital_total {
	const struct period *period;
	enum vital vital;
	enum vital_kind kind;
	const char *name, *subject;

	uint64_t count;
	int64_t time; /* The wall-clock time that the count covers. */
	double per_second;
	/* The count as a share of that time, averaged over the CPUs if it sums several. */
	double percent;
	bool sums_cpus;
	/* For a count, only `level.time` is used. It is the time summed over all the CPUs. */
	struct level level;
	struct buf texts; /* The distinct values of a text vital, with commas between them. */
};

struct vital_totals {
	struct periods periods;
	VEC(struct vital_total) rows;
	VEC(enum vital) absent; /* The host's vitals that no file has. */
};

/*
 * Returns whether vitals can obey the selection's filters in this grouping. They have no stacks or
 * thread names, and a vital of CPUs, for example, cannot be narrowed to a process.
 */
bool vitals_can_follow(const struct selection *selection, enum grouping by);

/*
 * Reads the vitals. With BY_HOST, the series of all CPUs are combined. Returns 0 or SOURCE_FAILED.
 * Free the totals either way.
 */
MUST_CHECK int vital_totals_compute(const struct table_request *asked, struct vital_totals *totals);
void vital_totals_free(struct vital_totals *totals);
