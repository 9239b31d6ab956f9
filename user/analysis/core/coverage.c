#include "analysis/core/coverage.h"

#include <math.h>

#include "base/clock.h"

/* Merges a span into the sorted list. Files come nearly in order, so it searches from the end. */
static void add_span(struct coverage *coverage, struct time_span span)
{
	size_t after = coverage->spans.len, first;

	vec_reserve(&coverage->spans, 1);

	struct time_span *spans = coverage->spans.at;

	while (after && spans[after - 1].start > span.end)
		after--;
	for (first = after; first && spans[first - 1].end >= span.start; first--)
		span = span_around(span, spans[first - 1]);
	memmove(spans + first + 1, spans + after, (coverage->spans.len - after) * sizeof(span));
	coverage->spans.len += first + 1 - after;
	spans[first] = span;
	coverage->recorded = (struct time_span){ spans[0].start, vec_last(&coverage->spans).end };
}

int64_t coverage_time_in(const struct coverage *coverage, struct time_span span)
{
	const struct time_span *spans = coverage->spans.at;
	size_t low = 0, high = coverage->spans.len;
	int64_t time = 0;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (spans[middle].end <= span.start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < coverage->spans.len && spans[low].start < span.end; low++)
		time += span_length(span_overlap(spans[low], span));
	return time;
}

void coverage_add(struct coverage *coverage, const struct selection *selection,
		  const struct metadata *metadata, const struct dict *pids)
{
	struct metadata counts = *metadata;

	vec_each(span, &metadata->spans) {
		struct time_span part = span_overlap(*span, selection->span);

		if (span_length(part))
			add_span(coverage, part);
	}
	counts.spans.len = counts.notes.len = 0;
	metadata_merge(&coverage->minutes, &counts);
	vec_each(note, &metadata->notes)
		if (!note->pid ||
		    (pids && dict_find(pids, &note->pid, sizeof(note->pid)) != DICT_MISSING))
			metadata_add_note(&coverage->minutes, note->pid, note->text);
}

void coverage_free(struct coverage *coverage)
{
	metadata_free(&coverage->minutes);
	vec_free(&coverage->spans);
	source_outcome_free(&coverage->source);
}

double coverage_unsampled_share(const struct coverage *coverage)
{
	const struct metadata *minutes = &coverage->minutes;
	double busy = (double)minutes->busy_ns, missing = busy - (double)minutes->sampled_busy_ns;
	/* Both figures count ticks, so they have Poisson noise. Allow four standard deviations. */
	double noise = 4 * sqrt(busy * (double)MAX(minutes->period, 10 * MILLISECOND));

	return missing > 0.05 * busy + noise ? missing / busy : 0;
}
