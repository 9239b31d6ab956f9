#include "analysis/explain/scan/thresholds.h"

#include <math.h>

#include "analysis/explain/scan/baseline.h"

#define SPREADS 3
#define LEAST_RISE 0.5
#define LEAST_FALL 0.2
#define DEFAULT_LEAST_SECONDS 2
/* One round may catch many threads in a wait of a moment. */
#define LEAST_ROUNDS 4
/* With fewer samples or requests a second, a few more or less could pass for a change. */
#define LIGHT_LUMPS 20
/* A larger piece of work is no request but a job, which must be found to be known as routine. */
#define LARGEST_LUMP 0.3

/* Returns what to take the baseline from: the time around the asked time, or else all of it. */
static struct baseline_request request_for(const struct searched *searched, const struct rule *rule,
					   const float *values, bool excludes_asked)
{
	const struct episode_search *search = searched->search;
	struct baseline_request request = { values, search->scan->seconds,
					    .is_for_fall = rule->is_fall,
					    .takes_median = rule->is_fall &&
							    rule->signal == SIGNAL_SERVICE };

	if (excludes_asked) {
		request.skipped_start = scan_second_at(search->scan, search->asked.start);
		request.skipped_end = scan_second_at(search->scan, search->asked.end - 1) + 1;
	}
	return request;
}

static bool find_baseline(const struct searched *searched, const struct rule *rule,
			  struct baseline *baseline)
{
	return (searched->search->excludes_asked &&
		baseline_find(request_for(searched, rule, searched->values, true), baseline)) ||
	       baseline_find(request_for(searched, rule, searched->values, false), baseline);
}

/* Returns false unless the signal is light. A mix has the noise of its service's total. */
static bool find_light_baseline(const struct searched *searched, const struct rule *rule,
				struct light_baseline *light)
{
	const float *totals = searched->wholes ?: searched->values;

	return rule_sums_samples(rule) &&
	       baseline_find_light(
		       request_for(searched, rule, totals, searched->search->excludes_asked),
		       light) &&
	       light->usual < LIGHT_LUMPS * light->lump && light->lump < LARGEST_LUMP;
}

/* A signal that varies more than sampling explains counts as having fewer, larger samples. */
static struct figures figures_of(const struct searched *searched, const struct rule *rule,
				 struct baseline baseline)
{
	struct light_baseline light;
	bool is_light = find_light_baseline(searched, rule, &light);

	if (is_light && !searched->wholes)
		baseline.usual = light.usual;

	double least = rule->least_lasting ? rule->least_lasting * searched->host->size_factor
					   : signal_least_change(searched->host, rule);
	double ratio = rule->least_ratio ?: rule->is_fall ? LEAST_FALL : LEAST_RISE;
	double level = fmax(baseline.usual, least / 8);
	double sample = signal_sample_size(searched->host, rule) ?: least * least / 25 / level;
	struct figures figures = { searched->values,
				   searched->search->scan->seconds,
				   searched->wholes,
				   baseline.usual,
				   least,
				   .sample = sample,
				   .least_seconds = rule->least_seconds ?: DEFAULT_LEAST_SECONDS,
				   .is_fall = rule->is_fall };

	if (rule->signal == SIGNAL_WAITS)
		figures.least_seconds =
			MAX(figures.least_seconds, (size_t)lround(LEAST_ROUNDS * sample));
	if (rule_follows_service(rule) && !rule->is_fall)
		figures.longest_flicker = rule->least_seconds;
	if (is_light)
		figures.sample = fmax(sample, light.lump);
	else if (!searched->wholes)
		figures.sample = fmax(sample, baseline.spread * baseline.spread / level);
	if (searched->wholes) {
		figures.least_share = fmax(ratio, SPREADS * baseline.spread);
		return figures;
	}
	figures.least = fmax(least, ratio * baseline.usual);
	/* A light service's spread is nearly its whole level, and it cannot fall by more. */
	if (rule->signal != SIGNAL_SERVICE || !rule->is_fall)
		figures.least = fmax(figures.least, SPREADS * baseline.spread);
	return figures;
}

bool thresholds_find(const struct searched *searched, const struct rule *rule,
		     struct figures *figures)
{
	struct baseline baseline;

	if (!find_baseline(searched, rule, &baseline))
		return false;
	*figures = figures_of(searched, rule, baseline);
	return true;
}
