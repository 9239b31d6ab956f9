#include "query/coverage.h"

#include <math.h>

#include "base/clock.h"

void coverage_add(struct coverage *coverage, const struct selection *selection,
		  const struct summary *summary, const struct dict *pids)
{
	struct summary counts = *summary;

	vec_each(span, &summary->spans) {
		struct time_span part = span_overlap(*span, selection->span);

		if (span_length(part))
			coverage->recorded =
				(struct time_span){ MIN(coverage->recorded.start, part.start),
						    MAX(coverage->recorded.end, part.end) };
	}
	counts.spans.len = counts.notes.len = 0;
	summary_merge(&coverage->minutes, &counts);
	vec_each(note, &summary->notes)
		if (!note->pid ||
		    (pids && dict_find(pids, &note->pid, sizeof(note->pid)) != DICT_MISSING))
			summary_add_note(&coverage->minutes, note->pid, note->text);
}

void coverage_free(struct coverage *coverage)
{
	summary_free(&coverage->minutes);
	name_vec_free(&coverage->source.problems);
}

double coverage_unsampled_share(const struct coverage *coverage)
{
	const struct summary *minutes = &coverage->minutes;
	double busy = (double)minutes->busy_ns, missing = busy - (double)minutes->sampled_busy_ns;
	/* Both figures are counts of ticks, so each has the noise of a count. */
	double noise = 4 * sqrt(busy * (double)MAX(minutes->period, 10 * MILLISECOND));

	return missing > 0.05 * busy + noise ? missing / busy : 0;
}
