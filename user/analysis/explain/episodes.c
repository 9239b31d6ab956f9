/*
 * The baseline is a quantile of the signal's values, and its spread comes from the quantiles below
 * that. Episodes lie above both, so they distort neither.
 */
#include "analysis/explain/episodes.h"

#include <math.h>

#include "base/clock.h"

#define SPREADS 5
#define LEAST_RISE 0.5
#define LEAST_FALL 0.2
#define DEFAULT_LEAST_SECONDS 2
#define LONGEST_PAUSE 30
#define MAX_BASELINE_VALUES 4096
/* In a recording shorter than this, one episode may well take most of the time. */
#define SHORT_BASELINE 1800
#define ROUTINE_COUNT 6
#define ROUTINE_GAP 600
#define BEYOND_ROUTINE 3
#define EPISODES_OF_A_SIGNAL 8
#define SEVERE 3

struct baseline {
	/* For a fall, the values are negated so that it looks like a rise. */
	double usual, threshold;
	unsigned least_seconds;
};

struct run {
	size_t start, end, peak;
	double excess_sum, seconds;
};

typedef VEC(struct run) run_vec;

static int compare_floats(const void *a, const void *b, void *context)
{
	return COMPARE(*(const float *)a, *(const float *)b);
}

static struct time_span span_of(const struct scan *scan, size_t start, size_t end)
{
	return (struct time_span){ scan->start + (int64_t)start * SECOND,
				   scan->start + (int64_t)end * SECOND };
}

static bool is_in_asked_time(const struct episode_search *search, size_t start, size_t end)
{
	return span_length(span_overlap(search->asked, span_of(search->scan, start, end)));
}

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

static bool find_baseline(const struct episode_search *search, const float *values,
			  bool excludes_asked, double *usual, double *spread)
{
	autovec VEC(float) all = {};

	for (size_t second = 0; second < search->scan->seconds; second++)
		if (!isnan(values[second]) &&
		    !(excludes_asked && is_in_asked_time(search, second, second + 1)))
			vec_push(&all, values[second]);
	if (all.len < LEAST_BASELINE_SECONDS)
		return false;

	/*
	 * `distance` is how many standard deviations lie between this quantile and the one 0.2
	 * below it, in a normal distribution.
	 */
	double quantile = all.len < SHORT_BASELINE ? 0.3 : 0.5;
	double distance = all.len < SHORT_BASELINE ? 0.757 : 0.524;
	size_t count = MIN(all.len, MAX_BASELINE_VALUES);

	for (size_t i = 0; i < count; i++)
		all.at[i] = all.at[i * all.len / count];

	size_t rank = (size_t)(quantile * (double)count);

	*usual = select_rank(all.at, count, rank);
	*spread = (*usual -
		   select_rank(all.at, rank + 1, (size_t)((quantile - 0.2) * (double)count))) /
		  distance;
	return true;
}

static double threshold_of(const struct host_signals *host, const struct rule *rule, double usual,
			   double spread)
{
	double sample = signal_sample_size(host, rule);
	double sampling_noise = sqrt(fmax(usual, sample) * sample);

	return fmax(fmax(signal_least_change(host, rule), SPREADS * fmax(spread, sampling_noise)),
		    fabs(usual) * (rule->is_fall ? LEAST_FALL : LEAST_RISE));
}

/* Returns the longest dip that does not end a run. It grows with the run's length. */
static size_t pause_allowed(struct run run)
{
	return run.end > run.start ? MIN(1 + (run.end - run.start) / 10, LONGEST_PAUSE) : 0;
}

/* Sums a run, after trimming weak seconds from its ends because those are only background. */
static void measure_run(const float *values, double usual, struct run *run)
{
	for (int round = 0; round < 2; round++) {
		double least = round ? run->excess_sum / run->seconds / 4 : 0;

		while (!(values[run->start] - usual >= least))
			run->start++;
		while (!(values[run->end - 1] - usual >= least))
			run->end--;
		run->excess_sum = run->seconds = 0;
		for (size_t at = run->start; at < run->end; at++) {
			run->excess_sum += isnan(values[at]) ? 0 : values[at] - usual;
			run->seconds += !isnan(values[at]);
		}
	}
}

/*
 * Finds the runs of seconds that exceed the usual level by `least`. A run counts if enough of its
 * seconds also pass the threshold. A run that is weak on average is searched again for its high
 * seconds alone.
 */
static void find_runs(const float *values, struct run within, struct baseline baseline,
		      double least, run_vec *runs)
{
	for (size_t start = within.start; start < within.end; start++) {
		struct run run = { start, start, start };
		unsigned high_seconds = 0;

		for (size_t at = start; at < within.end && at <= run.end + pause_allowed(run);
		     at++) {
			double excess = values[at] - baseline.usual;

			if (!(excess >= least))
				continue;
			run.end = at + 1;
			run.peak = values[at] > values[run.peak] ? at : run.peak;
			high_seconds += excess >= baseline.threshold;
		}
		start = MAX(start, run.end);
		if (high_seconds < baseline.least_seconds)
			continue;
		measure_run(values, baseline.usual, &run);
		if (least < baseline.threshold && run.excess_sum < baseline.threshold * run.seconds)
			find_runs(values, run, baseline, baseline.threshold, runs);
		else
			vec_push(runs, run);
	}
}

/* Returns the median run's excess if runs recur with no long gap, and 0 otherwise. */
static double routine_excess(const float *values, size_t count, const run_vec *runs)
{
	size_t recorded = 0, gap = 0, longest_gap = 0, next = 0;
	autovec VEC(float) sums = {};

	if (runs->len < ROUTINE_COUNT)
		return 0;
	for (size_t at = 0; at < count; at++) {
		next += next < runs->len && at >= runs->at[next].end;
		recorded += !isnan(values[at]);
		gap = next < runs->len && at >= runs->at[next].start ? 0 : gap + !isnan(values[at]);
		longest_gap = MAX(longest_gap, gap);
	}
	vec_each(run, runs)
		vec_push(&sums, (float)run->excess_sum);
	vec_sort(&sums, compare_floats, NULL);
	return sums.len && longest_gap <= MIN(recorded / 4, ROUTINE_GAP) ? sums.at[sums.len / 2]
									 : 0;
}

/* Size and length count by their logarithms, so that rules in different units can be compared. */
double episode_score(const struct rule *rule, double size, double seconds)
{
	return rule->severity * log2(1 + size) * log2(1 + seconds);
}

static void describe(const struct scan *scan, const float *values, double usual,
		     const struct run *run, struct episode *episode)
{
	double sign = episode->rule->is_fall ? -1 : 1;
	double size =
		run->excess_sum / run->seconds / signal_least_change(episode->host, episode->rule);

	episode->window = span_of(scan, run->start, run->end);
	episode->peak_at = scan->start + (int64_t)run->peak * SECOND;
	episode->level = sign * (usual + run->excess_sum / run->seconds);
	episode->peak = sign * values[run->peak];
	episode->score = episode_score(episode->rule, size, run->seconds);
}

int episodes_compare(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct episode *)b)->score, ((const struct episode *)a)->score);
}

void episodes_keep_strongest(episode_vec *of_signal, episode_vec *kept)
{
	vec_sort(of_signal, episodes_compare, NULL);
	if (of_signal->len > EPISODES_OF_A_SIGNAL)
		of_signal->at->other_times = of_signal->len - EPISODES_OF_A_SIGNAL;
	for (size_t i = 0; i < MIN(of_signal->len, EPISODES_OF_A_SIGNAL); i++)
		vec_push(kept, of_signal->at[i]);
}

static void choose_runs(const struct episode_search *search, const float *values,
			struct baseline baseline, const struct episode *signal,
			struct episodes *found)
{
	size_t seconds = search->scan->seconds;
	autovec run_vec runs = {};
	autovec episode_vec chosen = {};

	find_runs(values, (struct run){ 0, seconds }, baseline, baseline.threshold / 2, &runs);

	double routine = routine_excess(values, seconds, &runs);

	vec_each(run, &runs) {
		struct episode episode = *signal;

		if (run->excess_sum < BEYOND_ROUTINE * routine)
			continue;
		describe(search->scan, values, baseline.usual, run, &episode);
		episode.alone = span_of(search->scan, run > runs.at ? run[-1].end : 0,
					run < &vec_last(&runs) ? run[1].start : seconds);
		vec_push(&found->all, episode);
		if (spans_meet(search->wanted, episode.window))
			vec_push(&chosen, episode);
	}
	episodes_keep_strongest(&chosen, &found->standing_out);
	if (routine > 0)
		vec_push(&found->routine, *signal);
}

void episodes_find(const struct episode_search *search, const struct host_signals *host,
		   const struct signal *signal, struct episodes *found)
{
	const struct rule *rule = signal->rule;
	size_t seconds = search->scan->seconds;
	autofree float *values = must_calloc(seconds, sizeof(*values));
	double usual, spread;

	signal_spread(search->scan, host, signal, values);
	for (size_t second = 0; second < seconds && rule->is_fall; second++)
		values[second] = -values[second];
	if (!find_baseline(search, values, search->excludes_asked, &usual, &spread) &&
	    !find_baseline(search, values, false, &usual, &spread))
		return;

	struct episode whole = { rule, host, signal->subject, .usual = fabs(usual) };

	choose_runs(search, values,
		    (struct baseline){ usual, threshold_of(host, rule, usual, spread),
				       rule->least_seconds ?: DEFAULT_LEAST_SECONDS },
		    &whole, found);
	if (rule->severity >= SEVERE && usual >= 2 * signal_least_change(host, rule))
		vec_push(&found->always_high, whole);
}

void episodes_free(struct episodes *episodes)
{
	vec_free(&episodes->standing_out);
	vec_free(&episodes->all);
	vec_free(&episodes->routine);
	vec_free(&episodes->always_high);
}
