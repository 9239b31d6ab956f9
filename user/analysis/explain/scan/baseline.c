#include "analysis/explain/scan/baseline.h"

#include <math.h>

#define MAX_BASELINE_VALUES 2048
/* It is prime, so that it falls in step with no timer. */
#define LONG_STRIDE 37
/* In a recording shorter than this, one episode may well take most of the time. */
#define SHORT_BASELINE 1800

/* Returns the value that sorting would put at `rank`, and moves all smaller ones before that. */
static float select_rank(float *values, size_t count, size_t rank)
{
	for (size_t low = 0, high = count;;) {
		float pivot = values[low + (high - low) / 2];
		size_t less = low, more = high;

		for (size_t at = low; at < more;) {
			float value = values[at];

			if (value > pivot) {
				values[at] = values[--more];
				values[more] = value;
				continue;
			}
			if (value < pivot) {
				values[at] = values[less];
				values[less++] = value;
			}
			at++;
		}
		if (rank >= less && rank < more)
			return pivot;
		low = rank < less ? low : more;
		high = rank < less ? less : high;
	}
}

typedef VEC(float) float_vec;

static void take_values(const struct baseline_request *request, size_t stride, float_vec *all)
{
	all->len = 0;
	for (size_t second = 0; second < request->count; second += stride)
		if (!isnan(request->values[second]) &&
		    (second < request->skipped_start || second >= request->skipped_end))
			vec_push(all, request->is_for_fall ? -request->values[second]
							   : request->values[second]);
}

bool baseline_find(struct baseline_request request, struct baseline *baseline)
{
	autovec float_vec all = {};

	take_values(&request, LONG_STRIDE, &all);
	if (all.len < SHORT_BASELINE)
		take_values(&request, 1, &all);
	if (all.len < LEAST_BASELINE_SECONDS)
		return false;

	/*
	 * `distance` is how many standard deviations lie between this quantile and the one 0.2
	 * below it, in a normal distribution.
	 */
	bool is_short = all.len < SHORT_BASELINE && !request.takes_median;
	double quantile = is_short ? 0.3 : 0.5, distance = is_short ? 0.757 : 0.524;
	size_t count = MIN(all.len, MAX_BASELINE_VALUES);

	for (size_t i = 0; i < count; i++)
		all.at[i] = all.at[i * all.len / count];

	size_t rank = (size_t)(quantile * (double)count);
	double usual = select_rank(all.at, count, rank);
	double lower = select_rank(all.at, rank + 1, (size_t)((quantile - 0.2) * (double)count));

	*baseline = (struct baseline){ fabs(usual), (usual - lower) / distance };
	return true;
}
