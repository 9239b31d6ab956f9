#include "store/archive/expiry.h"

static int compare_latest_first(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct time_span *)b)->end, ((const struct time_span *)a)->end);
}

int64_t expiry_limit(time_span_vec *written, int64_t now, int64_t keep)
{
	int64_t reached = now, age = 0;

	vec_sort(written, compare_latest_first, NULL);
	vec_each(span, written) {
		if (span->start >= reached)
			continue;

		int64_t end = MIN(span->end, reached);

		age += MIN(reached - end, MAX(age, USUAL_GAP));
		if (age > keep)
			break;
		if (age + (end - span->start) > keep)
			return end - (keep - age);
		age += end - span->start;
		reached = span->start;
	}
	return MIN(reached, now - keep);
}
