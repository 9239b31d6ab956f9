#include "analysis/time/timeline.h"

#include "base/clock.h"

int timeline_find_span(const struct selection *selection, struct time_span *span, int64_t *slice)
{
	CLEANUP(metadata_free) struct metadata newest;
	struct time_span asked = selection_served_span(selection), extent;
	int error = source_find_newest(selection, &newest);

	if (error || !newest.slice_ns)
		return error ?: -ENODATA;
	error = source_extent(selection, asked, &extent);
	if (error || !span_length(extent))
		return error ?: -ENODATA;

	int64_t step = selection->with_idle	     ? MINUTE
		       : selection->time != TIME_CPU ? MAX(newest.slice_ns, SECOND)
						     : newest.slice_ns;
	int64_t start = asked.start ?: extent.start - extent.start % step;
	int64_t end = asked.end == INT64_MAX
			      ? extent.end
			      : MIN(asked.end, MAX(extent.end, clock_read(CLOCK_REALTIME)));

	/* A slice is selected whole or not at all, so round both ends up to a slice's edge. */
	start += (step - start % step) % step;
	end += (step - end % step) % step;
	if (start >= end)
		return -ENODATA;
	*span = (struct time_span){ start, end };
	*slice = step;
	return 0;
}

size_t timeline_count_buckets(struct time_span span, int64_t interval)
{
	return (span.end - 1) / interval - span.start / interval + 1;
}

int64_t timeline_round_interval(struct time_span span, int64_t slice, size_t buckets)
{
	static const struct {
		int64_t unit;
		int multiples[8];
	} steps[] = { { MILLISECOND, { 10, 20, 50, 100, 250, 500 } },
		      { SECOND, { 1, 2, 5, 10, 15, 30 } },
		      { MINUTE, { 1, 2, 5, 10, 20, 30 } },
		      { HOUR, { 1, 2, 3, 6, 12 } } };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		for (const int *multiple = steps[i].multiples; *multiple; multiple++) {
			int64_t interval = *multiple * steps[i].unit;

			if (interval % slice == 0 &&
			    timeline_count_buckets(span, interval) <= buckets)
				return interval;
		}
	}
	return (span_length(span) / DAY / (int64_t)(buckets - 1) + 1) * DAY;
}

void timeline_init(struct timeline *timeline, struct time_span span, int64_t interval)
{
	*timeline = (struct timeline){ span.start - span.start % interval, interval,
				       timeline_count_buckets(span, interval) };
	timeline->recorded_ns = must_calloc(timeline->bucket_count, sizeof(int64_t));
}

void timeline_allow_any_slice(struct timeline *timeline)
{
	timeline->resolutions = must_calloc(timeline->bucket_count, sizeof(struct resolution));
}

void timeline_note_resolution(struct timeline *timeline, const struct metadata *metadata)
{
	vec_each(span, &metadata->spans) {
		struct time_span part = span_overlap(*span, timeline_span(timeline));

		if (!span_length(part))
			continue;

		struct resolution *first =
			&timeline->resolutions[(part.start - timeline->start) / timeline->interval];

		for (size_t i = 0; i < timeline_count_buckets(part, timeline->interval); i++)
			first[i] = (struct resolution){ MAX(first[i].slice, metadata->slice_ns),
							MAX(first[i].grain, metadata->grain_ns) };
	}
}

static void free_series(struct timeline_series *series)
{
	free(series->name);
	free(series->values);
}

void timeline_free(struct timeline *timeline)
{
	free_series(&timeline->total);
	free_series(&timeline->steal);
	vec_each(series, &timeline->series)
		free_series(series);
	vec_free(&timeline->series);
	free(timeline->recorded_ns);
	free(timeline->resolutions);
	*timeline = (struct timeline){};
}

struct timeline_series timeline_new_series(const struct timeline *timeline, const char *name)
{
	return (struct timeline_series){ must_strdup(name),
					 must_calloc(timeline->bucket_count, sizeof(double)) };
}

void timeline_measure_recorded_time(struct timeline *timeline, const struct coverage *coverage)
{
	timeline->grain = coverage->source.thinning.grain;
	timeline->left_out = coverage->source.thinning.left_out;
	for (size_t bucket = 0; bucket < timeline->bucket_count; bucket++) {
		int64_t start = timeline->start + (int64_t)bucket * timeline->interval;

		timeline->recorded_ns[bucket] = coverage_time_in(
			coverage, (struct time_span){ start, start + timeline->interval });
	}
}
