#include "analysis/explain/history/trend.h"

#include <math.h>

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_values);
	return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

static int compare_pairs(const void *a, const void *b)
{
	const struct hour_pair *left = a, *right = b;

	return COMPARE(left->growth, right->growth) ?: COMPARE(left->after, right->after);
}

static struct compared_hour compared_hour(const struct service_history *history, const char *host,
					  size_t hour)
{
	return (struct compared_hour){ history_span(history, hour, hour + 1),
				       share_of(history_recorded(history, host)->ns.at[hour],
						SECOND) };
}

/* Half of all the growth is in hours that grew less. The one that grew most may be an incident. */
void trend_choose_hours(struct trend *trend, const struct service_history *history,
			struct hour_pair *pairs, size_t count)
{
	double total = 0, passed = 0;

	qsort(pairs, count, sizeof(*pairs), compare_pairs);
	for (size_t i = 0; i < count; i++)
		total += fmax(pairs[i].growth, 0);
	for (size_t i = 0; i < count && passed <= total / 2; i++) {
		passed += fmax(pairs[i].growth, 0);
		trend->before = compared_hour(history, trend->service->host, pairs[i].before);
		trend->after = compared_hour(history, trend->service->host, pairs[i].after);
	}
}
