/* The table that `stat` and `top` show: CPU usage with one row for each subject and period. */
#pragma once

#include "analysis/core/counter_sums.h"
#include "analysis/core/periods.h"

/* The figures before these are the percentages of the CPU states, in the order of their vitals. */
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
	/* The share of the CPU time that is estimated from samples. */
	USAGE_ESTIMATED_PERCENT,
	/* With waits: seconds of running, of each enum wait_state, of being blocked, and in all. */
	USAGE_RUNNING,
	USAGE_FIRST_WAIT,
	USAGE_BLOCKED = USAGE_FIRST_WAIT + WAIT_STATE_COUNT,
	USAGE_ALL_TIME,
	USAGE_FIGURE_COUNT,
};

/* The labels before these are the values of enum identity_field. */
enum usage_label {
	LABEL_NAME = ID_FIELD_COUNT,
	LABEL_CGROUP,
	LABEL_PROGRAM,
	LABEL_BUILD_ID,
	LABEL_COUNT,
};

struct usage_row {
	const struct period *period;
	const char *subject;		    /* It is spelled like the subject of a vital. */
	const char *labels[LABEL_COUNT];    /* A missing label is "". */
	double figures[USAGE_FIGURE_COUNT]; /* A missing figure is NAN. */
	uint32_t number;		    /* The row's number in the table's counters. */
	uint64_t samples;
};

struct usage_table {
	enum grouping by;
	enum time_kind time;
	bool with_idle, was_widened_for_idle;
	struct periods periods;
	struct counter_sums counters;
	/*
	 * They are sorted by period. Within one, CPUs are in order, and the others busiest first.
	 */
	VEC(struct usage_row) rows;
	bool has_samples; /* Samples were read, and not only the kernel's accounting. */
	/* Some figures cover tasks that the recording did not sample. */
	bool is_wider_than_scope;
};
