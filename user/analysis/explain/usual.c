#include "analysis/explain/usual.h"

#include <math.h>

#include "analysis/core/attribution.h"
#include "analysis/explain/history/reach.h"
#include "analysis/explain/routine.h"
#include "store/archive/block_names.h"

#define DAYS_AROUND 7
#define LEAST_DAYS 2
#define SAME_TIME (30 * MINUTE)
/* An episode is like another if it is at most this many times as large or as long... */
#define CLEARLY_MORE 1.5
/* ...and if the other is at most this many times as large. */
#define FAR_MORE 3
/* Vitals are read once a drain, which blurs an episode's length. */
#define BLUR (5 * SECOND)
#define FAILING_HARDWARE 4

static struct time_span days_later(struct time_span span, int64_t days)
{
	return (struct time_span){ span.start + days * DAY, span.end + days * DAY };
}

static bool can_be_usual(const struct episode *episode)
{
	return episode->rule->severity < FAILING_HARDWARE;
}

/* A short time is compared with scans like its own, so that their baselines are alike. */
static survey_parts choose_earlier_scans(const struct usual_request *request)
{
	struct time_span scanned = request->reading->selection->span;
	struct time_span around = { scanned.start - SAME_TIME, scanned.end };
	survey_parts parts = {};

	if (span_length(scanned) > DAY / 2)
		return survey_split(
			span_widen_to((struct time_span){ MAX(around.start - DAYS_AROUND * DAY, 0),
							  scanned.start },
				      HOUR));
	for (int days = -DAYS_AROUND; days < 0; days++) {
		struct time_span span = days_later(around, days);

		span = span_widen_to((struct time_span){ span.start, span.end + SAME_TIME }, HOUR);
		if (span.start >= 0)
			vec_push(&parts, (struct survey_part){ span, span,
							       days_later(request->asked, days) });
	}
	return parts;
}

static int survey_earlier_days(const struct usual_request *request, const episode_vec *episodes,
			       struct survey *earlier)
{
	autovec survey_parts parts = choose_earlier_scans(request);
	CLEANUP(scan_free) struct scan empty;
	int64_t first = INT64_MAX;
	int error = 0;

	scan_init(&empty, (struct time_span){});

	struct reach reach = { request->reading->selection, empty.observer.aggregation };

	vec_each(episode, episodes)
		if (can_be_usual(episode))
			first = MIN(first, episode->window.start);
	vec_each(part, &parts)
		if (!error && part->kept.end > first - DAYS_AROUND * DAY - SAME_TIME &&
		    reach_covers(&reach, part->scanned))
			error = survey_read(earlier, request->reading, *part);
	return error;
}

static bool is_of_like_size(const struct episode *episode, const struct episode *other)
{
	return episode_change(episode) <= CLEARLY_MORE * episode_change(other) &&
	       episode_change(other) <= FAR_MORE * episode_change(episode);
}

/* Noise can break a run into pieces, so those that fall within the window count together. */
static bool has_like_run(const struct surveyed_signal *signal, const struct episode *episode,
			 struct time_span window)
{
	int64_t length = span_length(window), pieces = 0, longest = 0;

	if (!signal)
		return false;
	for (size_t i = survey_count_until(signal, window.start - SAME_TIME);
	     i < signal->episodes.len &&
	     signal->episodes.at[i].window.start < window.end + SAME_TIME;
	     i++) {
		const struct episode *other = &signal->episodes.at[i];
		int64_t other_length = span_length(other->window);

		if (!is_of_like_size(episode, other))
			continue;
		if (spans_meet(other->window, window))
			pieces += other_length;
		else if (other_length <= FAR_MORE * length + BLUR)
			longest = MAX(longest, other_length);
	}
	longest = MAX(longest, pieces);
	return longest && (double)(length - BLUR) <= CLEARLY_MORE * (double)longest;
}

static struct left_out compare_with_days(const struct survey *surveys[2],
					 const struct episode *episode)
{
	const char *host = episode->host->name;
	const struct surveyed_signal *signals[2];
	struct left_out found = { *episode };

	for (int i = 0; i < 2; i++)
		signals[i] = survey_find_signal(surveys[i], host, episode->rule, episode->subject);

	double own_seconds = survey_seconds_recorded(surveys[0], host, episode->window);

	for (int days = -DAYS_AROUND; days <= DAYS_AROUND; days++) {
		struct time_span window = days_later(episode->window, days);
		double seconds = 0;
		bool is_like = false;

		/* An episode of a day or more would be compared with itself. */
		if (spans_meet(window, episode->window))
			continue;
		for (int i = 0; i < 2; i++) {
			seconds += survey_seconds_recorded(surveys[i], host, window);
			is_like = is_like || has_like_run(signals[i], episode, window);
		}
		found.days += is_like;
		found.of_days += is_like || 2 * seconds >= own_seconds;
	}
	return found;
}

/* One job raises several signals. As in a finding, the most specific one stands for them. */
static bool is_repeat_of(const struct episode *episode, const struct episode *other)
{
	return episode->host == other->host &&
	       2 * span_length(span_overlap(episode->window, other->window)) >
		       span_length(episode->window) &&
	       (episode->rule == other->rule
			? other->score > episode->score
			: rule_number(other->rule) < rule_number(episode->rule));
}

static int compare_left_out(const void *a, const void *b, void *context)
{
	return episodes_compare(&((const struct left_out *)a)->episode,
				&((const struct left_out *)b)->episode, NULL);
}

static bool is_repeat(const left_out_vec *all, const struct episode *episode)
{
	vec_each(other, all)
		if (is_repeat_of(episode, &other->episode))
			return true;
	return false;
}

/* The episodes of each signal are adjacent. */
static void list_strongest(const left_out_vec *all, left_out_vec *usual)
{
	for (size_t first = 0, end; first < all->len; first = end) {
		struct left_out strongest = all->at[first];

		for (end = first; end < all->len &&
				  episodes_share_signal(&all->at[end].episode, &strongest.episode);
		     end++)
			if (all->at[end].episode.score >= strongest.episode.score)
				strongest = all->at[end];
		strongest.episode.other_times = end - first - 1;
		if (!is_repeat(all, &strongest.episode))
			vec_push(usual, strongest);
	}
	vec_sort(usual, compare_left_out, NULL);
}

/* The programs' growth from the time before an episode to its start. */
struct onset {
	const char *host;
	struct time_span before, after;
	double seconds_before, seconds_after;
	struct attribution attribution;
};

static void add_to_onset(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct onset *onset = context;

	vec_each(selected, rows) {
		struct time_span slice = row_filter_slice(filter, selected->row);
		double after = share_of(span_length(span_overlap(slice, onset->after)), SECOND);
		double before = share_of(span_length(span_overlap(slice, onset->before)), SECOND);

		if (after + before > 0)
			attribution_add(&onset->attribution, filter->profile, selected->row,
					share_of(selected->amount.weight, span_length(slice)) *
						(after / fmax(onset->seconds_after, 1) -
						 before / fmax(onset->seconds_before, 1)));
	}
	attribution_end_file(&onset->attribution, filter);
}

/* Coarse stacks do not show the signal, so a program is named only if it grew about as much. */
static int find_program(const struct usual_request *request, struct reach *reach,
			struct left_out *usual)
{
	struct time_span window = usual->episode.window;
	struct onset onset = { usual->episode.host->name,
			       { MAX(window.start - MINUTE, 0), window.start },
			       { window.start, MIN(window.end, window.start + MINUTE) } };
	struct selection selection = *request->reading->selection;
	const struct row_observer observer = { add_to_onset, &onset, reach->aggregation };
	CLEANUP(totals_free) struct totals totals = {};

	selection.span = span_widen_to(span_around(onset.before, onset.after), SHORTEST_BLOCK);
	selection.hosts = (string_vec){ &onset.host, 1 };
	if (usual->episode.rule->signal != SIGNAL_SAMPLES || !reach_covers(reach, selection.span))
		return 0;
	onset.seconds_before = survey_seconds_recorded(request->survey, onset.host, onset.before);
	onset.seconds_after = survey_seconds_recorded(request->survey, onset.host, onset.after);

	int error = totals_compute(
		&(struct totals_request){ &selection, WEIGHT_CPU, .observer = &observer }, &totals);
	struct weighed_name heaviest = shares_heaviest(&onset.attribution.programs);

	if (onset.seconds_before >= 1 && heaviest.weight >= episode_change(&usual->episode) / 2)
		usual->program = must_strdup(heaviest.name);
	attribution_free(&onset.attribution);
	return error;
}

int usual_set_aside(const struct usual_request *request, episode_vec *episodes, left_out_vec *usual)
{
	CLEANUP(survey_free) struct survey earlier = { .model = request->survey };
	const struct survey *surveys[] = { request->survey, &earlier };
	struct reach reach = { request->reading->selection, { SECOND, DIM_OWNER, COARSE_STACKS } };
	autovec left_out_vec all = {};
	autovec episode_vec set_aside = {};
	size_t kept = 0;
	int error = survey_earlier_days(request, episodes, &earlier);

	vec_each(episode, episodes) {
		struct left_out found = compare_with_days(surveys, episode);

		if (!can_be_usual(episode) || found.days < LEAST_DAYS ||
		    2 * found.days < found.of_days) {
			episodes->at[kept++] = *episode;
			continue;
		}
		vec_push(&set_aside, *episode);
		if (spans_meet(episode->window, request->asked))
			vec_push(&all, found);
	}
	episodes->len = kept;
	episodes_drop_echoes(episodes, &set_aside);
	list_strongest(&all, usual);
	for (size_t i = 0; i < MIN(usual->len, request->limit) && !error; i++)
		error = find_program(request, &reach, &usual->at[i]);
	return error;
}
