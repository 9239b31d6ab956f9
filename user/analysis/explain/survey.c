#include "analysis/explain/survey.h"

#include <math.h>

#include "base/text.h"

/* A day is scanned with this much of its neighbours. It is a whole block, so it is quick. */
#define MARGIN HOUR
#define MOST_JUDGED_FOR_ONE 10
#define AMPLE_BASELINE_SECONDS 60

void survey_free(struct survey *survey)
{
	vec_each(host, &survey->hosts) {
		vec_each(signal, &host->signals) {
			free(signal->subject);
			free(signal->service);
			vec_free(&signal->episodes);
			vec_free(&signal->faint);
		}
		vec_free(&host->signals);
		dict_free(&host->keys);
		dict_free(&host->services);
		vec_free(&host->recorded);
		free(host->identity->name);
		free(host->identity);
	}
	vec_free(&survey->hosts);
	dict_free(&survey->host_names);
}

survey_parts survey_split(struct time_span span)
{
	survey_parts parts = {};

	for (int64_t start = span.start, end; start < span.end; start = end) {
		bool is_last = span.end - start <= (parts.len ? DAY + DAY / 2 : LONGEST_SCAN);

		end = is_last ? span.end : (start + DAY / 2) / DAY * DAY + DAY;

		struct time_span with_margins = { start - MARGIN,
						  end + MIN(MARGIN, span.end - end) };

		vec_push(&parts, (struct survey_part){
					 span_overlap(with_margins, span), { start, end }, span });
	}
	return parts;
}

static char *key_of(const struct rule *rule, const char *subject)
{
	return must_asprintf("%s %s", rule->cause, subject);
}

const struct surveyed_host *survey_find_host(const struct survey *survey, const char *name)
{
	uint32_t number = dict_find_text(&survey->host_names, name);

	return number == DICT_MISSING ? NULL : &survey->hosts.at[number];
}

const struct surveyed_signal *survey_find_signal(const struct survey *survey, const char *host,
						 const struct rule *rule, const char *subject)
{
	const struct surveyed_host *surveyed = survey_find_host(survey, host);
	autofree char *key = key_of(rule, subject);
	uint32_t number = surveyed ? dict_find_text(&surveyed->keys, key) : DICT_MISSING;

	return number == DICT_MISSING ? NULL : &surveyed->signals.at[number];
}

static struct surveyed_host *add_host(struct survey *survey, const struct host_signals *scanned)
{
	struct surveyed_host *host =
		vec_grow_to(&survey->hosts, dict_add_text(&survey->host_names, scanned->name));

	if (!host->identity) {
		host->identity = must_calloc(1, sizeof(*host->identity));
		host->identity->name = must_strdup(scanned->name);
	}
	host->identity->size_factor = scanned->size_factor;
	host->identity->cores_a_sample = scanned->cores_a_sample;
	return host;
}

static void add_recorded(struct surveyed_host *host, const struct scan *scan, const float *shares,
			 struct time_span kept)
{
	for (size_t first = 0, end; first < scan->seconds; first = end) {
		for (end = first + 1; end < scan->seconds && shares[end] == shares[first];)
			end++;

		struct time_span span = { scan->start + (int64_t)first * SECOND,
					  scan->start + (int64_t)end * SECOND };

		span = span_overlap(span, kept);
		if (shares[first] > 0 && span_length(span))
			vec_push(&host->recorded, (struct recorded_stretch){ span, shares[first] });
	}
}

/* Both scans may have seen the same seconds, so each counts only for its own side of the seam. */
static struct episode join_at_seam(struct episode before, struct episode after, int64_t seam)
{
	struct episode joined = before.score >= after.score ? before : after;
	int64_t first = MAX(MIN(before.window.end, seam) - before.window.start, 0);
	int64_t second = MAX(after.window.end - MAX(after.window.start, seam), 0);
	double share = share_of(second, first + second);

	joined.window = span_around(before.window, after.window);
	joined.alone = span_around(joined.window,
				   (struct time_span){ before.alone.start, after.alone.end });
	joined.level = before.level + share * (after.level - before.level);
	joined.usual = before.usual + share * (after.usual - before.usual);
	if ((after.peak > before.peak) != joined.rule->is_fall) {
		joined.peak = after.peak;
		joined.peak_at = after.peak_at;
	} else {
		joined.peak = before.peak;
		joined.peak_at = before.peak_at;
	}
	return joined;
}

static void add_episode(episode_vec *episodes, struct episode episode, int64_t seam)
{
	while (episodes->len && vec_last(episodes).window.end > episode.window.start)
		episode = join_at_seam(episodes->at[--episodes->len], episode, seam);
	vec_push(episodes, episode);
}

static void add_signal(struct surveyed_host *host, const struct signal *scanned,
		       const struct rule *rule, const episode_vec *episodes, double steady_level,
		       struct time_span kept)
{
	if (!episodes->len && steady_level == 0)
		return;

	autofree char *key = key_of(rule, scanned->subject);
	struct surveyed_signal *signal =
		vec_grow_to(&host->signals, dict_add_text(&host->keys, key));

	if (!signal->subject) {
		signal->subject = must_strdup(scanned->subject);
		signal->service = scanned->service ? must_strdup(scanned->service) : NULL;
	}
	vec_each(episode, episodes) {
		episode->host = host->identity;
		episode->subject = signal->subject;
		episode->service = signal->service;
		if (spans_meet(episode->window, kept))
			add_episode(episode->is_faint ? &signal->faint : &signal->episodes,
				    *episode, kept.start);
	}
	if (steady_level > 0)
		signal->always_high = (struct left_out){
			{ rule, rule, host->identity, signal->subject, signal->service,
			  .usual = fmax(steady_level, signal->always_high.episode.usual) },
			signal->always_high.days + 1
		};
}

static bool has_episodes(const struct survey *survey, const char *host, const struct rule *rule,
			 const char *subject)
{
	const struct surveyed_signal *signal =
		rule ? survey_find_signal(survey, host, rule, subject) : NULL;

	return signal && signal->episodes.len;
}

static bool is_searched(const struct survey *survey, const struct host_signals *host,
			const struct signal *signal)
{
	return !survey->model ||
	       has_episodes(survey->model, host->name, signal->rule, signal->subject) ||
	       has_episodes(survey->model, host->name, signal->rule->fall, signal->subject);
}

/* A recording's first moments, say, do not tell what is usual for the hour after them. */
static bool can_stand_for(double baseline_seconds, double judged_seconds)
{
	return baseline_seconds >= LEAST_BASELINE_SECONDS &&
	       baseline_seconds >=
		       fmin(judged_seconds / MOST_JUDGED_FOR_ONE, AMPLE_BASELINE_SECONDS);
}

void survey_add_scan(struct survey *survey, const struct scan *scan, struct survey_part part)
{
	struct episode_search search = { scan, part.asked };

	/* A scan is of whole seconds. */
	part.kept.start -= part.kept.start % SECOND;
	part.kept.end += (SECOND - part.kept.end % SECOND) % SECOND;
	survey->own_ns += scan->own_ns;
	vec_each(scanned, &scan->hosts) {
		struct surveyed_host *host = add_host(survey, scanned);
		double all = host_seconds_recorded(scan, scanned, ALL_TIME);
		double outside = all - host_seconds_recorded(scan, scanned, part.asked);

		search.excludes_asked = span_length(part.asked) < SHORT_ASKED_TIME &&
					can_stand_for(outside, all - outside);
		survey->has_baseline |= all >= LEAST_BASELINE_SECONDS;
		survey->baseline_is_outside |= search.excludes_asked;
		host->scan_count++;
		host->has_waits |= scanned->waits_recorded != NULL;
		add_recorded(host, scan, scanned->recorded, part.kept);
		vec_each(signal, &scanned->signals) {
			CLEANUP(episodes_free) struct episodes found = {};

			if (is_searched(survey, scanned, signal))
				episodes_find(&search, scanned, signal, &found);
			if (signal->rule->signal == SIGNAL_SERVICE)
				dict_add_text(&host->services, signal->service);
			add_signal(host, signal, signal->rule, &found.all, found.steady_level,
				   part.kept);
			add_signal(host, signal, signal->rule->fall, &found.falls, 0, part.kept);
		}
	}
}

int survey_read(struct survey *survey, const struct totals_request *request,
		struct survey_part part)
{
	struct selection selection = *request->selection;
	CLEANUP(totals_free) struct totals totals;
	CLEANUP(scan_free) struct scan scan;

	selection.span = part.scanned;
	scan_init(&scan, part.scanned);

	int error =
		totals_compute(&(struct totals_request){ &selection, WEIGHT_CPU,
							 .show_progress = request->show_progress,
							 .observer = &scan.observer },
			       &totals);

	if (!error && streq(totals.unit, UNIT_OF_TIME))
		survey_add_scan(survey, &scan, part);
	return error;
}

static void ignore_rows(void *context, const struct row_filter *filter, selected_rows *rows)
{
}

const struct row_observer overview_observer = { ignore_rows,
						NULL,
						{ ANY_TIME, DIM_HOST, COARSE_STACKS } };

static uint64_t own_time_in(const struct totals *totals)
{
	CLEANUP(matcher_free) struct matcher matcher = {};
	uint64_t own_ns = 0;

	for (uint32_t place = 0; place < totals->by_place.len; place++)
		if (matcher_match(&matcher, &totals->profile, totals_place(totals, place)->stack)
			    .is_own)
			own_ns += totals->by_place.at[place].weight;
	return own_ns;
}

int survey_read_days(struct survey *survey, const struct totals_request *request,
		     const struct totals *totals)
{
	autovec survey_parts parts = survey_split(request->selection->span);
	int error = 0;

	vec_each(part, &parts)
		if (!error && coverage_time_in(&totals->coverage, part->kept))
			error = survey_read(survey, request, *part);
	/* The scans have counted their margins twice. */
	survey->own_ns = own_time_in(totals);
	return error;
}

double survey_seconds_recorded(const struct survey *survey, const char *host, struct time_span span)
{
	const struct surveyed_host *surveyed = survey_find_host(survey, host);
	size_t count = surveyed ? surveyed->recorded.len : 0, low = 0;
	double seconds = 0;

	for (size_t high = count; low < high;) {
		size_t middle = (low + high) / 2;

		if (surveyed->recorded.at[middle].span.end <= span.start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < count && surveyed->recorded.at[low].span.start < span.end; low++) {
		const struct recorded_stretch *stretch = &surveyed->recorded.at[low];

		seconds += stretch->share *
			   share_of(span_length(span_overlap(stretch->span, span)), SECOND);
	}
	return seconds;
}

size_t survey_count_until(const struct surveyed_signal *signal, int64_t time)
{
	size_t low = 0;

	for (size_t high = signal->episodes.len; low < high;) {
		size_t middle = (low + high) / 2;

		if (signal->episodes.at[middle].window.end <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
