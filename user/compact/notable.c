#include "compact/notable.h"

#include "analysis/explain/scan/episodes.h"
#include "analysis/time/bursts.h"

#define BASELINE (2 * HOUR)
/* `explain` compares an episode with the time beside it. */
#define MARGIN MINUTE
/* If most minutes were notable, none would be. */
#define MOST_INCIDENTS 2
#define LEAST_BURST_CORES 0.1

static void add_around(time_span_vec *times, struct time_span window, int64_t peak)
{
	struct time_span near_peak = { peak - MARGIN, peak + MARGIN };

	window = span_overlap(window, near_peak);
	vec_push(times, (struct time_span){ window.start - MARGIN, window.end + MARGIN });
}

static void list_episodes(const struct episode_search *search, const struct host_signals *host,
			  const struct signal *signal, episode_vec *list)
{
	CLEANUP(episodes_free) struct episodes found = {};

	episodes_find(search, host, signal, &found);
	vec_each(fall, &found.falls)
		vec_push(&found.all, *fall);
	vec_each(episode, &found.all)
		if (!episode->period && spans_meet(episode->window, search->asked))
			vec_push(list, *episode);
}

static void add_episodes(struct selection selection, time_span_vec *times)
{
	struct time_span hour = selection.span;
	autovec episode_vec standing_out = {};
	CLEANUP(totals_free) struct totals totals;
	CLEANUP(scan_free) struct scan scan;
	autovec time_span_vec incidents = {};

	selection.span.start = MAX(hour.start - BASELINE, 0);
	scan_init(&scan, selection.span);
	if (totals_compute(&(struct totals_request){ &selection, .observer = &scan.observer },
			   &totals))
		return;
	vec_each(host, &scan.hosts)
		vec_each(signal, &host->signals)
			list_episodes(&(struct episode_search){ &scan, hour }, host, signal,
				      &standing_out);
	vec_sort(&standing_out, episodes_compare, NULL);
	vec_each(episode, &standing_out) {
		bool is_new = incidents.len < MOST_INCIDENTS;

		vec_each(window, &incidents)
			is_new &= !spans_meet(*window, episode->window);
		if (!is_new)
			continue;
		vec_push(&incidents, episode->window);
		add_around(times, episode->window, episode->peak_at);
		add_around(times, episode->window, episode->window.start);
	}
}

/* The scan has found those of a few seconds, if they were large. This needs no minute. */
static void add_burst(const struct selection *selection, time_span_vec *times)
{
	const struct totals_request request = { selection };
	CLEANUP(totals_free) struct totals totals;
	CLEANUP(bursts_free) struct bursts bursts = {};

	if (totals_compute(&request, &totals) || bursts_compute(&request, &totals, MINUTE, &bursts))
		return;
	if (bursts.rows.len && bursts.rows.at->rate >= LEAST_BURST_CORES)
		add_around(times, bursts.rows.at->window, bursts.rows.at->window.start);
}

time_span_vec notable_times(struct time_span hour)
{
	const struct selection selection = { { &(const char *){ "." }, 1 }, hour };
	time_span_vec times = {};

	add_episodes(selection, &times);
	add_burst(&selection, &times);
	return times;
}
