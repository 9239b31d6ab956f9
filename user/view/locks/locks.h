/* Prints the spinning and the traced waits of `flamelog locks`, as text or as JSON. */
#pragma once

#include "analysis/locks/blocked.h"
#include "analysis/locks/spinning.h"
#include "analysis/locks/waits.h"

struct lock_report {
	const struct totals *totals;
	const char *weight;
	const struct spinning *spinning;
	const struct waits *waits;
	size_t limit;				/* The most rows to print in each list. */
	const struct blocked_on_locks *blocked; /* NULL unless waits were asked for. */
};

void locks_print_text(const struct lock_report *report, FILE *out);
void locks_print_json(const struct lock_report *report, FILE *out);

/* Returns the amount's rate over the recorded time, in the unit that rate_unit_of() names. */
static inline double lock_report_rate(const struct lock_report *report, struct amount amount)
{
	const struct coverage *coverage = &report->totals->coverage;

	return share_of(amount.weight, coverage_time_in(coverage, coverage->recorded)) *
	       rate_unit_of(report->weight).per_nanoseconds;
}

/* Says on how many of the selection's hosts waits can be traced: "all", "some" or "none". */
static inline const char *lock_report_traceable(const struct lock_report *report)
{
	const struct spinning *spinning = report->spinning;

	return !spinning->has_untraceable ? "all" : spinning->has_traceable ? "some" : "none";
}

static inline uint64_t waits_lost(const struct waits *waits)
{
	return metadata_total_lost(&waits->totals.coverage.minutes);
}
