#include "analysis/explain/scan/signals.h"

#include <float.h>
#include <math.h>

#include "analysis/explain/scan/minute_signals.h"
#include "analysis/explain/scan/minute_values.h"
#include "base/text.h"

#define LEAST_RECORDED 0.5

enum {
	VALUES,
	DIVISORS,
	STEADY_VALUES,
};

double signal_least_change(const struct host_signals *host, const struct rule *rule)
{
	return rule->least_change * (rule->unit ? 1 : host->size_factor);
}

double signal_sample_size(const struct host_signals *host, const struct rule *rule)
{
	if (rule->signal == SIGNAL_WAITS)
		return host->wait_seconds / fmax(host->wait_rounds, 1);
	return rule_sums_samples(rule) ? host->cores_a_sample : 0;
}

static struct host_signals *host_of(struct scan *scan, const struct row_filter *filter)
{
	const struct metadata *metadata = filter->metadata;
	struct host_signals *host =
		vec_grow_to(&scan->hosts, dict_add_text(&scan->host_names, metadata->host));

	if (!host->name)
		*host = (struct host_signals){ must_strdup(metadata->host),
					       must_calloc(scan->seconds, sizeof(float)),
					       .size_factor = minute_size_factor(filter) };
	if (!metadata_is_of_waits(metadata))
		host->cores_a_sample =
			fmax(host->cores_a_sample, (double)metadata->period / SECOND);
	return host;
}

static char *service_in(const struct rule *rule, const char *subject)
{
	const char *mark = rule->signal == SIGNAL_MIX ? strrchr(subject, FUNCTION_MARK) : NULL;

	if (!rule_follows_service(rule) && rule->signal != SIGNAL_WAITS)
		return NULL;
	return must_asprintf("%.*s", (int)(mark ? (size_t)(mark - subject) : strlen(subject)),
			     subject);
}

/* Returns NULL for a track of no rule that this release has. */
static struct signal *signal_for(struct host_signals *host, const char *track, uint32_t *part)
{
	size_t length = strcspn(track, DIVISOR_MARK STEADY_MARK " ");
	const char *subject = strchr(track, ' ');

	*part = track[length] == *DIVISOR_MARK	? DIVISORS
		: track[length] == *STEADY_MARK ? STEADY_VALUES
						: VALUES;
	for (size_t i = 0; i < rule_count && subject; i++) {
		if (strncmp(rules[i]->cause, track, length) != 0 || rules[i]->cause[length])
			continue;

		autofree char *key = must_asprintf("%s%s", rules[i]->cause, subject);
		struct signal *signal =
			vec_grow_to(&host->signals, dict_add_text(&host->keys, key));

		if (!signal->rule)
			*signal = (struct signal){ rules[i], must_strdup(subject + 1),
						   service_in(rules[i], subject + 1) };
		return signal;
	}
	return NULL;
}

/* Returns the part of the run that lies in the scan. `shift` is where its second 0 is there. */
static struct track_run clip(const struct scan *scan, struct track_run run, int64_t shift)
{
	int64_t first = MAX(run.first + shift, 0),
		end = MIN(run.first + shift + run.count, (int64_t)scan->seconds);

	return (struct track_run){ run.track, first - shift, MAX(end - first, 0),
				   run.at + (first - shift - run.first) };
}

static void keep(struct scan *scan, struct host_signals *host, const struct tracks *tracks,
		 int64_t shift)
{
	uint32_t named = DICT_MISSING;
	struct signal *signal = NULL;
	uint32_t part = VALUES;

	vec_each(whole, &tracks->runs) {
		struct track_run run = clip(scan, *whole, shift);
		const char *name = dict_key(&tracks->names, run.track);

		if (run.count && run.track != named) {
			signal = signal_for(host, name, &part);
			named = run.track;
		}
		if (run.count && signal)
			tracks_copy_run(&signal->tracks, part, tracks, run, shift);
		else if (streq(name, OWN_TRACK))
			for (uint32_t i = 0; i < run.count; i++)
				scan->own_ns += lround(
					(double)track_level_value(tracks->levels.at[run.at + i]) *
					SECOND);
	}
}

static void note_recorded(const struct scan *scan, float *recorded, struct time_span span)
{
	for (int64_t second = (int64_t)scan_second_at(scan, span.start);
	     second < (int64_t)scan->seconds && scan->start + second * SECOND < span.end;
	     second++) {
		int64_t start = scan->start + second * SECOND;
		int64_t inside = span_length(
			span_overlap(span, (struct time_span){ start, start + SECOND }));

		recorded[second] = fminf(recorded[second] + (float)inside / SECOND, 1);
	}
}

static void note_waits(const struct scan *scan, struct host_signals *host,
		       const struct metadata *metadata)
{
	host->waits_recorded = host->waits_recorded ?: must_calloc(scan->seconds, sizeof(float));
	host->wait_rounds += (double)metadata->rounds;
	vec_each(span, &metadata->spans) {
		note_recorded(scan, host->waits_recorded, *span);
		host->wait_seconds += (double)span_length(*span) / SECOND;
	}
}

static void add_signals(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct scan *scan = context;
	const struct metadata *metadata = filter->metadata;
	const struct tracks *stored = &filter->profile->tracks;
	struct host_signals *host = host_of(scan, filter);
	CLEANUP(tracks_free) struct tracks measured = {};

	if (metadata_is_of_waits(metadata))
		note_waits(scan, host, metadata);
	else
		vec_each(span, &metadata->spans)
			note_recorded(scan, host->recorded, *span);
	if (!stored->are_measured)
		minute_signals_measure(&scan->matcher, filter, rows, &measured);
	keep(scan, host, stored->are_measured ? stored : &measured,
	     (metadata->minute - scan->start) / SECOND);
}

void scan_init(struct scan *scan, struct time_span span)
{
	int64_t start = span.start / SECOND * SECOND;

	*scan = (struct scan){ { add_signals,
				 scan,
				 { 0, DIM_FILE | DIM_OWNER, .takes_tracks = true },
				 .needs_owners = true,
				 .takes_waits = true },
			       start,
			       (span.end - start + SECOND - 1) / SECOND };
}

void scan_free(struct scan *scan)
{
	vec_each(host, &scan->hosts) {
		vec_each(signal, &host->signals) {
			free(signal->subject);
			free(signal->service);
			tracks_free(&signal->tracks);
		}
		vec_free(&host->signals);
		dict_free(&host->keys);
		free(host->recorded);
		free(host->waits_recorded);
		free(host->name);
	}
	vec_free(&scan->hosts);
	dict_free(&scan->host_names);
	matcher_free(&scan->matcher);
}

static bool is_quotient(const struct rule *rule)
{
	return rule->signal == SIGNAL_VITAL_RATIO || rule->signal == SIGNAL_VITAL_WHILE_BUSY;
}

static void add_up(const struct tracks *tracks, uint32_t track, float *sums)
{
	vec_each(run, &tracks->runs)
		for (uint32_t i = 0; run->track == track && i < run->count; i++)
			sums[run->first + i] += track_level_value(tracks->levels.at[run->at + i]);
}

const struct signal *signal_of_service(const struct host_signals *host, const struct signal *mix)
{
	autofree char *key =
		must_asprintf("%s %s", rule_with_signal(SIGNAL_SERVICE)->cause, mix->service);
	uint32_t number = dict_find_text(&host->keys, key);

	return number == DICT_MISSING ? NULL : &host->signals.at[number];
}

/* Two recordings of one minute add up, and a share cannot pass 1. */
void signal_spread_steady(const struct scan *scan, const struct signal *signal, float *shares)
{
	const struct tracks *tracks = &signal->tracks;

	vec_each(run, &tracks->runs)
		for (size_t second = run->first;
		     run->track == STEADY_VALUES &&
		     second < MIN(run->first + SECONDS_A_MINUTE, scan->seconds);
		     second++)
			shares[second] = fmaxf(shares[second],
					       track_level_value(tracks->levels.at[run->at]));
	for (size_t second = 0; second < scan->seconds; second++)
		shares[second] = fminf(shares[second], 1);
}

static const float *recorded_for(const struct host_signals *host, const struct rule *rule)
{
	return rule->signal == SIGNAL_WAITS && host->waits_recorded ? host->waits_recorded
								    : host->recorded;
}

void signal_spread(const struct scan *scan, const struct host_signals *host,
		   const struct signal *signal, float *values)
{
	const struct rule *rule = signal->rule;
	autofree float *divisors =
		is_quotient(rule) ? must_calloc(scan->seconds, sizeof(float)) : NULL;
	const float *per = divisors ?: recorded_for(host, rule);
	float least = rule->signal == SIGNAL_VITAL_RATIO
			      ? fmaxf((float)rule->least_divisor, FLT_MIN)
			      : (float)LEAST_RECORDED;

	memset(values, 0, scan->seconds * sizeof(*values));
	add_up(&signal->tracks, VALUES, values);
	if (rule->signal == SIGNAL_MIX) {
		signal_spread_steady(scan, signal, values);
		return;
	}
	if (divisors)
		add_up(&signal->tracks, DIVISORS, divisors);
	for (size_t second = 0; second < scan->seconds; second++)
		values[second] = per[second] >= least ? values[second] / per[second] : NAN;
}

/* Nearly all functions are in nearly all minutes, with a share that hardly moves. */
static bool mix_may_stand_out(const struct scan *scan, const struct host_signals *host,
			      const struct signal *signal)
{
	const struct tracks *tracks = &signal->tracks;
	const struct signal *service = signal_of_service(host, signal);
	float highest = 0, lowest = 1;
	size_t steady_count = 0;

	vec_each(level, &tracks->levels)
		highest = MAX(highest, track_level_value(*level));
	vec_each(run, &tracks->runs) {
		if (run->track == STEADY_VALUES) {
			lowest = MIN(lowest, track_level_value(tracks->levels.at[run->at]));
			steady_count++;
		}
	}
	if (service && 5 * steady_count * SECONDS_A_MINUTE <
			       4 * MIN(service->tracks.levels.len, scan->seconds))
		lowest = 0;
	return service && highest - lowest >= signal->rule->least_ratio;
}

bool signal_may_stand_out(const struct scan *scan, const struct host_signals *host,
			  const struct signal *signal)
{
	if (signal->rule->signal == SIGNAL_MIX)
		return mix_may_stand_out(scan, host, signal);

	const struct tracks *tracks = &signal->tracks;
	float least = (float)signal_least_change(host, signal->rule->fall ?: signal->rule);
	uint32_t end = 0;

	vec_each(run, &tracks->runs) {
		if (run->track == STEADY_VALUES)
			continue;
		/* Runs that overlap would have to be added up first. */
		if (is_quotient(signal->rule) || run->first < end)
			return true;
		for (uint32_t i = 0; i < run->count; i++)
			if (track_level_value(tracks->levels.at[run->at + i]) >=
				    least * (float)LEAST_RECORDED &&
			    track_level_value(tracks->levels.at[run->at + i]) >=
				    least * fmaxf(recorded_for(host, signal->rule)[run->first + i],
						  LEAST_RECORDED))
				return true;
		end = run->first + run->count;
	}
	return false;
}

double host_seconds_recorded(const struct scan *scan, const struct host_signals *host,
			     struct time_span span)
{
	double seconds = 0;

	for (int64_t second = (int64_t)scan_second_at(scan, span.start);
	     second < (int64_t)scan->seconds && scan->start + second * SECOND < span.end; second++)
		seconds += host->recorded[second];
	return seconds;
}
