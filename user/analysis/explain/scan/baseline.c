#include "analysis/explain/scan/baseline.h"

#include <math.h>

#define MAX_BASELINE_VALUES 2048
/* It is prime, so that it falls in step with no timer. */
#define LONG_STRIDE 37
/* In a recording shorter than this, one episode may well take most of the time. */
#define SHORT_BASELINE 1800
#define SHORT_QUANTILE 0.3
#define STRETCH_SECONDS 10
#define LEAST_STRETCHES 6
#define STRETCH_STRIDE 7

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

static bool is_taken(const struct baseline_request *request, size_t second)
{
	return !isnan(request->values[second]) &&
	       (second < request->skipped_start || second >= request->skipped_end);
}

static void take_values(const struct baseline_request *request, size_t stride, float_vec *all)
{
	all->len = 0;
	for (size_t second = 0; second < request->count; second += stride)
		if (is_taken(request, second))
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
	double quantile = is_short ? SHORT_QUANTILE : 0.5, distance = is_short ? 0.757 : 0.524;
	size_t count = MIN(all.len, MAX_BASELINE_VALUES);

	for (size_t i = 0; i < count; i++)
		all.at[i] = all.at[i * all.len / count];

	size_t rank = (size_t)(quantile * (double)count);
	double usual = select_rank(all.at, count, rank);
	double lower = select_rank(all.at, rank + 1, (size_t)((quantile - 0.2) * (double)count));

	*baseline = (struct baseline){ fabs(usual), (usual - lower) / distance };
	return true;
}

static void take_stretches(const struct baseline_request *request, size_t stride, float_vec *means,
			   float_vec *variances)
{
	means->len = variances->len = 0;
	for (size_t start = 0; start + STRETCH_SECONDS <= request->count;
	     start += stride * STRETCH_SECONDS) {
		double sum = 0, squares = 0;
		size_t at = start;

		for (; at < start + STRETCH_SECONDS && is_taken(request, at); at++) {
			sum += request->values[at];
			squares += (double)request->values[at] * request->values[at];
		}
		if (at < start + STRETCH_SECONDS)
			continue;
		vec_push(means, (float)(sum / STRETCH_SECONDS));
		vec_push(variances,
			 (float)((squares - sum * sum / STRETCH_SECONDS) / (STRETCH_SECONDS - 1)));
	}
}

bool baseline_find_light(struct baseline_request request, struct light_baseline *baseline)
{
	autovec float_vec means = {}, variances = {};

	take_stretches(&request, STRETCH_STRIDE, &means, &variances);
	if (means.len * STRETCH_SECONDS < SHORT_BASELINE)
		take_stretches(&request, 1, &means, &variances);
	if (means.len < LEAST_STRETCHES)
		return false;

	bool is_short = means.len * STRETCH_SECONDS < SHORT_BASELINE && !request.takes_median;
	size_t rank = (size_t)((is_short ? SHORT_QUANTILE : 0.5) * (double)(means.len - 1));
	double usual = select_rank(means.at, means.len, rank);

	if (usual <= 0)
		return false;
	*baseline = (struct light_baseline){ usual, select_rank(variances.at, variances.len, rank) /
							    usual };
	return true;
}
