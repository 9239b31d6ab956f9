#include "analysis/explain/scan/episodes.h"

#include <math.h>

#include "analysis/explain/scan/rhythm.h"
#include "base/clock.h"

#define EPISODES_OF_A_SIGNAL 8
#define FAINT_FALL 0.4
#define SEVERE 3
#define SATURATED_SHARE 0.5
/* A fall counts if the service had run in most blocks of this many seconds, up to so far back. */
#define BLOCK_SECONDS 10
#define STEADY_SECONDS 600
#define STEADY_SHARE 0.85

static struct time_span span_of(const struct scan *scan, size_t start, size_t end)
{
	return (struct time_span){ scan->start + (int64_t)start * SECOND,
				   scan->start + (int64_t)end * SECOND };
}

/* Neither the end of a job that comes and goes nor the quiet of the night is a service's fall. */
static bool was_steady_before(const struct figures *figures, const struct run *run)
{
	double blocks = 0, steady = 0;

	for (size_t end = run->start; end >= BLOCK_SECONDS && run->start - end < STEADY_SECONDS;
	     end -= BLOCK_SECONDS) {
		double sum = 0, seconds = 0;

		for (size_t at = end - BLOCK_SECONDS; at < end; at++) {
			sum += isnan(figures->values[at]) ? 0 : figures->values[at];
			seconds += !isnan(figures->values[at]);
		}
		blocks += seconds > 0;
		steady += seconds > 0 && 2 * sum >= figures->usual * seconds;
		if (end == run->start && steady == 0)
			return false;
	}
	return blocks > 0 && steady >= STEADY_SHARE * blocks;
}

/* Size and length count by their logarithms, so that rules in different units can be compared. */
double episode_score(const struct rule *rule, double size, double seconds)
{
	return rule->severity * log2(1 + size) * log2(1 + seconds);
}

static struct episode describe(const struct searched *searched, const struct rule *rule,
			       const struct figures *figures, const struct run *run)
{
	const struct scan *scan = searched->search->scan;
	double excess = run->excess_sum / run->seconds, usual = run->usual_sum / run->seconds;

	return (struct episode){
		rule,
		rule,
		searched->host,
		searched->signal->subject,
		searched->signal->service,
		span_of(scan, run->start, run->end),
		.peak_at = span_of(scan, run->peak, run->peak).start,
		.level = fmax(rule->is_fall ? usual - excess : usual + excess, 0),
		.peak = figures->values[run->peak] * figures_whole(figures, run->peak),
		.usual = usual,
		.is_faint = figures->is_faint,
		.score = episode_score(rule, excess / signal_least_change(searched->host, rule),
				       run->seconds),
	};
}

int episodes_compare(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct episode *)b)->score, ((const struct episode *)a)->score);
}

int episodes_compare_starts(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct episode *)a)->window.start,
		       ((const struct episode *)b)->window.start);
}

void episodes_keep_strongest(episode_vec *of_signal, episode_vec *kept, episode_vec *weaker)
{
	vec_sort(of_signal, episodes_compare, NULL);
	if (of_signal->len > EPISODES_OF_A_SIGNAL)
		of_signal->at->other_times = of_signal->len - EPISODES_OF_A_SIGNAL;
	vec_each(episode, of_signal)
		vec_push(episode - of_signal->at < EPISODES_OF_A_SIGNAL ? kept : weaker, *episode);
}

static bool is_large_enough(const struct searched *searched, const struct rule *rule,
			    const struct run *run)
{
	return run->excess_sum >= signal_least_change(searched->host, rule) * rule->least_seconds ||
	       (rule->lasting_seconds && run->seconds >= rule->lasting_seconds);
}

/*
 * Returns the runs that are long enough, or only a second short and twice as large. A job's smaller
 * run may still count in the whole host's noisier figures, so it goes to `found` if it is routine.
 */
static run_vec find_runs(const struct searched *searched, const struct rule *rule,
			 const struct figures *figures, episode_vec *found)
{
	struct figures shorter = *figures;

	shorter.least_seconds -= rule->signal == SIGNAL_SERVICE && !rule->is_fall;

	autovec run_vec all = runs_find(&shorter);
	run_vec long_enough = {};
	double twice = 2 * signal_least_change(searched->host, rule) * rule->least_seconds;

	vec_each(run, &all) {
		if (run->seconds >= (double)figures->least_seconds || run->excess_sum >= twice) {
			vec_push(&long_enough, *run);
		} else if (is_large_enough(searched, rule, run)) {
			struct episode episode = describe(searched, rule, figures, run);

			episode.period = (int64_t)rhythm_of(figures, &all, run) * SECOND;
			if (episode.period)
				vec_push(found, episode);
		}
	}
	return long_enough;
}

/* `found` has the service's clear falls. This adds those that are too small or too uncertain. */
static void find_faint_falls(const struct searched *searched, const struct rule *rule,
			     struct figures figures, episode_vec *found)
{
	size_t clear = found->len, next = 0;

	figures.is_faint = true;
	figures.least = FAINT_FALL * figures.usual;

	autovec run_vec runs = runs_find(&figures);

	vec_each(run, &runs) {
		struct episode fall = describe(searched, rule, &figures, run);

		while (next < clear && found->at[next].window.end <= fall.window.start)
			next++;
		if ((next < clear && spans_meet(found->at[next].window, fall.window)) ||
		    !was_steady_before(&figures, run))
			continue;
		fall.alone = span_of(searched->search->scan, 0, figures.count);
		vec_push(found, fall);
	}
}

/* Returns the usual level, or NAN if it is not known. */
static double find_with(const struct searched *searched, const struct rule *rule,
			episode_vec *found)
{
	const struct scan *scan = searched->search->scan;
	struct figures figures;

	if (!thresholds_find(searched, rule, &figures))
		return NAN;
	if (rule->is_fall && figures.usual < signal_least_change(searched->host, rule))
		return figures.usual;

	autovec run_vec runs = find_runs(searched, rule, &figures, found);

	vec_each(run, &runs) {
		if (rule->is_fall && rule->signal == SIGNAL_SERVICE &&
		    !was_steady_before(&figures, run))
			continue;
		if (!is_large_enough(searched, rule, run))
			continue;

		struct episode episode = describe(searched, rule, &figures, run);

		episode.alone = span_of(scan, run > runs.at ? run[-1].end : 0,
					run < &vec_last(&runs) ? run[1].start : scan->seconds);
		/* The load of a whole host may come from another service at each beat. */
		if (!rule_counts_whole_mode(rule) && rule->signal != SIGNAL_SATURATION)
			episode.period = (int64_t)rhythm_of(&figures, &runs, run) * SECOND;
		vec_push(found, episode);
	}
	if (rule->is_fall && rule->signal == SIGNAL_SERVICE)
		find_faint_falls(searched, rule, figures, found);
	vec_sort(found, episodes_compare_starts, NULL);
	return figures.usual;
}

/* A share of a service that is nearly idle is mostly noise, and may not have been stored. */
static void measure_wholes(const struct searched *searched)
{
	const struct scan *scan = searched->search->scan;
	const struct signal *service = signal_of_service(searched->host, searched->signal);
	double least = signal_least_change(searched->host, searched->signal->rule);
	autofree float *has_mix = must_calloc(scan->seconds, sizeof(*has_mix));

	signal_spread(scan, searched->host, service, searched->wholes);
	signal_spread_steady(scan, service, has_mix);
	for (size_t second = 0; second < scan->seconds; second++)
		if (!(has_mix[second] ? searched->wholes[second] > 0
				      : searched->wholes[second] >= least))
			searched->values[second] = NAN;
}

void episodes_find(const struct episode_search *search, const struct host_signals *host,
		   const struct signal *signal, struct episodes *found)
{
	const struct rule *rule = signal->rule;
	const struct scan *scan = search->scan;

	if (!signal_may_stand_out(scan, host, signal))
		return;

	autofree float *values = must_calloc(scan->seconds, sizeof(*values));
	autofree float *wholes =
		rule->signal == SIGNAL_MIX ? must_calloc(scan->seconds, sizeof(*wholes)) : NULL;
	const struct searched searched = { search, host, signal, values, wholes };

	signal_spread(scan, host, signal, values);
	if (wholes)
		measure_wholes(&searched);
	if (rule->fall)
		find_with(&searched, rule->fall, &found->falls);
	/* Or the time before and after an outage would be two rises. */
	vec_each(fall, &found->falls)
		for (size_t at = scan_second_at(scan, fall->window.start);
		     !fall->is_faint && at < scan_second_at(scan, fall->window.end); at++)
			values[at] = NAN;

	double usual = find_with(&searched, rule, &found->all);

	if (rule->signal == SIGNAL_SATURATION
		    ? usual >= SATURATED_SHARE
		    : rule->severity >= SEVERE && usual >= 2 * signal_least_change(host, rule))
		found->steady_level = usual;
}

void episodes_free(struct episodes *episodes)
{
	vec_free(&episodes->all);
	vec_free(&episodes->falls);
}
