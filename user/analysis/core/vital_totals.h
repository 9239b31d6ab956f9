/* Every vital of a selection, summed or averaged over each period. */
#pragma once

#include "analysis/core/periods.h"

struct vital_total {
	const struct period *period;
	enum vital vital;
	enum vital_kind kind;
	const char *name, *subject;

	uint64_t count;
	int64_t time; /* by the clock, over which that was counted */
	double per_second;
	double percent; /* of that time; the mean of the CPUs, if several are summed */
	bool sums_cpus;
	struct level level; /* a count has only its time, over all the CPUs that it is summed for */
	struct buf texts;   /* each once, with commas between them */
};

struct vital_totals {
	struct periods periods;
	VEC(struct vital_total) rows;
	VEC(enum vital) absent; /* the host's vitals that no file has */
};

/* Vitals have no stacks and no threads' names, and each is of one kind of thing. */
bool vitals_can_follow(const struct selection *selection, enum grouping by);

/* By host, each CPU's vitals are taken together. */
MUST_CHECK int vital_totals_compute(const struct table_request *request,
				    struct vital_totals *totals);
void vital_totals_free(struct vital_totals *totals);
