#include "analysis/diff/diff_side.h"

const char *const normalization_names[NORMALIZATION_COUNT] = { "time", "replica", "share", "host" };

double diff_side_host_divisor(const struct diff_side *side, const struct host_lifetime *host)
{
	return side->normalization == NORMALIZE_BY_SHARE ? (double)host->amount.weight
	       : side->normalization == NORMALIZE_BY_REPLICA
		       ? host->replica_ns
		       : lifetimes_of_host(&side->lifetimes, host);
}

int diff_side_measure(struct diff_side *side, bool has_own_filter, bool by_host)
{
	enum normalization by = side->normalization;
	const struct coverage *coverage = &side->totals->coverage;
	bool needs_spans =
		by == NORMALIZE_BY_REPLICA || (has_own_filter && by != NORMALIZE_BY_SHARE);

	if (needs_spans || by_host || by == NORMALIZE_BY_HOST) {
		int error = lifetimes_compute(side->request, needs_spans, &side->lifetimes);

		if (error)
			return error;
	}
	if (by == NORMALIZE_BY_SHARE)
		side->divisor = (double)side->totals->all.weight;
	else if (by == NORMALIZE_BY_TIME)
		side->divisor = needs_spans
					? lifetimes_of_selection(&side->lifetimes)
					: (double)coverage_time_in(coverage, coverage->recorded);
	else
		vec_each(host, &side->lifetimes.hosts)
			side->divisor += diff_side_host_divisor(side, host);
	return 0;
}

void diff_side_free(struct diff_side *side)
{
	lifetimes_free(&side->lifetimes);
}
