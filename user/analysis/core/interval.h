/* Estimates how far a share that was measured by sampling may be from the true share. */
#pragma once

#include <math.h>

#include "analysis/core/totals.h"

struct interval {
	double low, high;
};

/* Returns Wilson's 95% score interval, which also holds for few samples and extreme shares. */
static inline struct interval share_interval(struct amount part, struct amount whole)
{
	const double z = 1.959964;
	double n = (double)MAX(whole.samples, 1), share = share_of(part.weight, whole.weight);
	double middle = share + z * z / (2 * n), scale = 1 + z * z / n;
	double reach = z * sqrt(share * (1 - share) / n + z * z / (4 * n * n));

	return (struct interval){ fmax((middle - reach) / scale, 0),
				  fmin((middle + reach) / scale, 1) };
}
