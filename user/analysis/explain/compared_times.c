#include "analysis/explain/compared_times.h"

#include <math.h>

#include "store/archive/block_names.h"

/* Only this much time on each side of a long episode's peak is read. */
#define NEAR_PEAK MINUTE
#define BESIDE_TIME (30 * SECOND)
/* A calm sum is looked for this many sums away on each side. */
#define SUMS_AWAY 6

static struct time_span near_peak(const struct episode *episode)
{
	return span_overlap(episode->window, (struct time_span){ episode->peak_at - NEAR_PEAK,
								 episode->peak_at + NEAR_PEAK });
}

/* Returns the nearest time that is clear of other episodes, with a second to spare at each end. */
static struct time_span find_calm(const struct survey *survey, const struct episode *episode)
{
	const char *host = episode->host->name;
	struct time_span window = episode->window;
	struct time_span before = { MAX(episode->alone.start, window.start - BESIDE_TIME),
				    window.start - SECOND };
	struct time_span after = { window.end + SECOND,
				   MIN(episode->alone.end, window.end + BESIDE_TIME) };

	vec_each(signal, &survey_find_host(survey, host)->signals) {
		const struct episode *others = signal->episodes.at;
		size_t next = survey_count_until(signal, window.start);

		if (next)
			before.start = MAX(before.start, others[next - 1].window.end + SECOND);
		while (next < signal->episodes.len && others[next].window.start < window.end)
			next++;
		if (next < signal->episodes.len)
			after.end = MIN(after.end, others[next].window.start - SECOND);
	}

	bool has_before = 2 * survey_seconds_recorded(survey, host, before) >=
			  fmin(survey_seconds_recorded(survey, host, after), 10);

	return span_overlap(has_before ? before : after, episode->alone);
}

struct compared_times compared_seconds(const struct survey *survey, const struct episode *episode)
{
	struct compared_times times = { { near_peak(episode), find_calm(survey, episode) },
					.dilution = 1 };

	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		times.seconds[phase] =
			survey_seconds_recorded(survey, episode->host->name, times.spans[phase]);
	return times;
}

/* The sums may reach past the surveyed time, so what was recorded in them is read apart. */
struct surroundings {
	const struct survey *survey;
	const struct episode *episode;
	const struct coverage *coverage;
};

static double seconds_in(const struct surroundings *around, struct time_span span)
{
	return share_of(coverage_time_in(around->coverage, span), SECOND);
}

enum calmness {
	UNFIT, /* It was not recorded, or has an episode of the same signal. */
	HAS_OTHER_SIGNALS,
	CALM,
};

static enum calmness calmness_of(const struct surroundings *around, struct time_span sum)
{
	const struct episode *episode = around->episode;
	enum calmness calmness = CALM;

	if (seconds_in(around, sum) < LEAST_BASELINE_SECONDS)
		return UNFIT;
	vec_each(signal, &survey_find_host(around->survey, episode->host->name)->signals) {
		size_t next = survey_count_until(signal, sum.start);

		if (next == signal->episodes.len ||
		    !spans_meet(signal->episodes.at[next].window, sum))
			continue;
		if (episodes_share_signal(episode, &signal->episodes.at[next]))
			return UNFIT;
		calmness = HAS_OTHER_SIGNALS;
	}
	return calmness;
}

/* Both neighbours are best, since a load that drifts through the day then cancels out. */
static struct time_span find_calm_sums(const struct surroundings *around, struct time_span during,
				       int64_t grain)
{
	struct time_span whole = span_widen_to(around->episode->window, grain), best = {};
	bool is_read_whole = span_length(whole) == span_length(during);
	enum calmness most = UNFIT;

	for (int64_t away = 0; away < SUMS_AWAY * grain && most != CALM; away += grain) {
		struct time_span sides[] = { { whole.start - away - grain, whole.start - away },
					     { whole.end + away, whole.end + away + grain } };
		enum calmness before = calmness_of(around, sides[0]),
			      after = calmness_of(around, sides[1]);

		if (MAX(before, after) <= most)
			continue;
		most = MAX(before, after);
		best = is_read_whole && !away && before == after ? span_around(sides[0], sides[1])
								 : sides[after > before];
	}
	return best;
}

int compared_sums(const struct selection *selection, const struct survey *survey,
		  const struct episode *episode, int64_t grain, struct compared_times *times)
{
	struct time_span during = span_widen_to(near_peak(episode), grain);
	struct selection nearby = *selection;
	const char *host = episode->host->name;
	CLEANUP(totals_free) struct totals totals;
	const struct surroundings around = { survey, episode, &totals.coverage };

	nearby.hosts = (string_vec){ &host, 1 };
	nearby.span =
		span_widen_to((struct time_span){ MAX(episode->window.start - SUMS_AWAY * grain, 0),
						  episode->window.end + SUMS_AWAY * grain },
			      MAX(grain, SHORTEST_BLOCK));

	int error = totals_compute(
		&(struct totals_request){ &nearby, WEIGHT_CPU, .observer = &overview_observer },
		&totals);
	struct time_span calm = find_calm_sums(&around, during, grain);

	*times = (struct compared_times){
		{ during, calm },
		{ seconds_in(&around, during),
		  seconds_in(&around, calm) - seconds_in(&around, span_overlap(calm, during)) },
		grain,
		seconds_in(&around, during) /
			fmax(seconds_in(&around, span_overlap(episode->window, during)), 1)
	};
	return error;
}
