#include "analysis/explain/recent.h"

#include "base/text.h"

int recent_find_end(const struct selection *selection, int64_t *end)
{
	int64_t now = clock_read(CLOCK_REALTIME);
	struct selection near = *selection;
	CLEANUP(metadata_free) struct metadata newest = {};

	near.span = (struct time_span){ now - 2 * MINUTE, now + MINUTE };

	int error = source_find_newest(&near, &newest);

	*end = newest.spans.len ? vec_last(&newest.spans).end : 0;
	return error;
}

int recent_compute(const struct selection *selection, struct explanation_request request,
		   struct recent *recent)
{
	struct selection scanned = *selection;
	struct totals_request reading = { &scanned };

	*recent = (struct recent){};
	scanned.span = request.asked;

	struct time_span span;
	int error = explanation_find_scan_span(&scanned, &span);

	if (error || !span_length(span))
		return error;
	scanned.span = span;
	reading.observer = explanation_start(&recent->explanation, span);
	error = totals_compute(&reading, &recent->totals);
	if (error || !streq(recent->totals.unit, UNIT_OF_TIME))
		return error;
	reading.observer = NULL;
	request.reading = &reading;
	request.totals = &recent->totals;
	request.skips_history = true;
	return explanation_compute(&request, &recent->explanation);
}

void recent_free(struct recent *recent)
{
	explanation_free(&recent->explanation);
	totals_free(&recent->totals);
}
