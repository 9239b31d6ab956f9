/* The table that `stat` and `top` show: CPU usage with one row for each subject and period. */
#pragma once

#include "analysis/core/counter_sums.h"
#include "analysis/core/periods.h"

/* The first CPU_STATE_COUNT are percentages, in the order of their vitals. */
enum usage_figure {
	USAGE_CPU_PERCENT = CPU_STATE_COUNT,
	USAGE_WAIT_PERCENT,
	USAGE_CPU_SECONDS,
	USAGE_MILLICORES,
	USAGE_REQUEST,
	USAGE_LIMIT,
	USAGE_THROTTLED_PERCENT,
	USAGE_THROTTLED_SECONDS,
	USAGE_MEMORY,
	USAGE_MEMORY_MAX,
	USAGE_MIGRATIONS,
	USAGE_ESTIMATED_PERCENT, /* of the CPU time: the part that rests on samples */
	USAGE_FIGURE_COUNT,
};

/* The first ID_FIELD_COUNT are the owner's. */
enum usage_label {
	LABEL_NAME = ID_FIELD_COUNT,
	LABEL_CGROUP,
	LABEL_PROGRAM,
	LABEL_BUILD_ID,
	LABEL_COUNT,
};

struct usage_row {
	const struct period *period;
	const char *subject;		    /* as in a vital's series */
	const char *labels[LABEL_COUNT];    /* "" where there is none */
	double figures[USAGE_FIGURE_COUNT]; /* NAN where there is none */
	uint32_t number;		    /* in the counters */
	uint64_t samples;
};

struct usage_table {
	enum grouping by;
	struct periods periods;
	struct counter_sums counters;
	VEC(struct usage_row) rows; /* by period, then CPUs in order and the others busiest first */
	bool has_samples;	    /* they were read, and not only the kernel's account */
	bool is_wider_than_scope;   /* some figures are of more than the recording sampled */
};
