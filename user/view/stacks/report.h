/* Prints the rankings and call trees of `flamelog report`, as text or as JSON. */
#pragma once

#include "analysis/core/interval.h"
#include "analysis/stacks/call_tree.h"
#include "analysis/stacks/ranking.h"
#include "view/core/counter_columns.h"

struct report {
	const struct totals *totals;
	const char *weight;
	/* Set either `ranking`, with its keys and the number of rows to print, or `tree`. */
	const struct ranking *ranking;
	const struct rank_keys *keys;
	size_t row_count;
	const struct call_tree *tree;
};

/* Returns how many cores an amount of CPU time kept busy, on average over the recorded time. */
static inline double report_cores(const struct report *report, struct amount amount)
{
	return share_of(amount.weight, coverage_time_in(&report->totals->coverage, ALL_TIME));
}

/* Waits are sampled less often than CPU time, so a mix of the two counts by its own samples. */
static inline struct interval report_interval(const struct report *report, struct amount part)
{
	struct amount whole = report->totals->all;

	if (report->totals->time == TIME_WALL && part.weight)
		whole.samples = MIN(whole.samples, (uint64_t)((double)part.samples /
							      share_of(part.weight, whole.weight)));
	return share_interval(part, whole);
}

static inline struct counter_view report_counters(const struct report *report)
{
	static const struct counter_sums none;
	const struct counter_sums *sums =
		report->tree ? &report->tree->counters : &report->ranking->counters;

	return (struct counter_view){ report->totals->has_counters ? sums : &none,
				      &report->totals->coverage.minutes };
}

void report_print_text(const struct report *report, FILE *out);
void report_print_json(const struct report *report, FILE *out);
