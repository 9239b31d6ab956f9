#include "analysis/explain/signals.h"

#include <math.h>

#include "analysis/explain/minute_signals.h"
#include "base/clock.h"
#include "base/text.h"

#define SMALL_HOST_CPUS 8
/* To bound the memory, a function's second is dropped if below this share of the least change. */
#define KEPT_SHARE 0.25
#define LEAST_RECORDED 0.5

double signal_least_change(const struct host_signals *host, const struct rule *rule)
{
	return rule->least_change * (rule->unit ? 1 : host->size_factor);
}

static struct host_signals *host_of(struct scan *scan, const struct row_filter *filter)
{
	const struct metadata *metadata = filter->metadata;
	struct host_signals *host =
		vec_grow_to(&scan->hosts, dict_add_text(&scan->host_names, metadata->host));
	double cpus = json_number_value(json_object_get(metadata->facts, "cpus"));
	bool is_whole_host = streq(metadata->scope, WHOLE_HOST_SCOPE) &&
			     !selection_picks_cgroups(filter->selection) &&
			     !filter->selection->pids.len && !filter->selection->comms.len;

	if (!host->name)
		*host = (struct host_signals){
			must_strdup(metadata->host), must_calloc(scan->seconds, sizeof(float)),
			.size_factor = is_whole_host ? sqrt(fmax(cpus / SMALL_HOST_CPUS, 1)) : 1
		};
	host->cores_a_sample = fmax(host->cores_a_sample, (double)metadata->period / SECOND);
	return host;
}

static struct signal *signal_for(struct host_signals *host, const struct minute_signal *summed)
{
	autofree char *key = must_asprintf("%s %s", summed->rule->cause, summed->subject);
	struct signal *signal = vec_grow_to(&host->signals, dict_add_text(&host->keys, key));

	if (!signal->rule)
		*signal = (struct signal){ summed->rule, must_strdup(summed->subject) };
	return signal;
}

/* Stores a minute's values. `first` is its first second in the scan, and may be negative. */
static void keep(const struct scan *scan, struct host_signals *host, int64_t first,
		 const struct minute_signal *summed)
{
	const struct rule *rule = summed->rule;
	double least =
		rule->is_for_each_function ? KEPT_SHARE * signal_least_change(host, rule) : 0;
	struct signal *signal = NULL;

	for (int second = 0; second < SECONDS_A_MINUTE; second++) {
		if (summed->values[second] <= least || (uint64_t)(first + second) >= scan->seconds)
			continue;
		signal = signal ?: signal_for(host, summed);
		vec_push(&signal->readings,
			 (struct signal_reading){ first + second, summed->values[second],
						  summed->per[second] });
	}
}

static void add_minute_signals(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct scan *scan = context;
	const struct metadata *metadata = filter->metadata;
	struct host_signals *host = host_of(scan, filter);
	CLEANUP(minute_signals_free) struct minute_signals minute = {};
	int64_t first = (metadata->minute - scan->start) / SECOND;
	minute_values recorded = {};

	vec_each(span, &metadata->spans)
		minute_spread(recorded,
			      (struct time_span){ span->start - metadata->minute,
						  span->end - metadata->minute },
			      (double)span_length(*span) / SECOND);
	for (int second = 0; second < SECONDS_A_MINUTE; second++)
		if ((uint64_t)(first + second) < scan->seconds)
			host->recorded[first + second] =
				fminf(host->recorded[first + second] + recorded[second], 1);
	minute_add_samples(&minute, &scan->matcher, filter, rows);
	minute_add_vitals(&minute, filter, rows);
	scan->own_ns += minute.own_ns;
	vec_each(summed, &minute.signals)
		keep(scan, host, first, summed);
}

void scan_init(struct scan *scan, struct time_span span)
{
	int64_t start = span.start / SECOND * SECOND;

	*scan = (struct scan){
		{ add_minute_signals, scan, { 0, DIM_FILE | DIM_OWNER }, .needs_owners = true },
		start,
		(span.end - start + SECOND - 1) / SECOND
	};
}

void scan_free(struct scan *scan)
{
	vec_each(host, &scan->hosts) {
		vec_each(signal, &host->signals) {
			free(signal->subject);
			vec_free(&signal->readings);
		}
		vec_free(&host->signals);
		dict_free(&host->keys);
		free(host->recorded);
		free(host->name);
	}
	vec_free(&scan->hosts);
	dict_free(&scan->host_names);
	matcher_free(&scan->matcher);
}

void signal_spread(const struct scan *scan, const struct host_signals *host,
		   const struct signal *signal, float *values)
{
	enum signal_kind kind = signal->rule->signal;
	bool is_quotient = kind == SIGNAL_VITAL_RATIO || kind == SIGNAL_VITAL_WHILE_BUSY;
	double least_divisor =
		kind == SIGNAL_VITAL_RATIO ? signal->rule->least_divisor : LEAST_RECORDED;

	for (size_t second = 0; second < scan->seconds; second++)
		values[second] = is_quotient || host->recorded[second] < LEAST_RECORDED ? NAN : 0;
	vec_each(reading, &signal->readings) {
		if (!is_quotient)
			values[reading->second] += reading->value / host->recorded[reading->second];
		else if (reading->per > 0 && reading->per >= least_divisor)
			values[reading->second] = reading->value / reading->per;
	}
}

double host_seconds_recorded(const struct scan *scan, const struct host_signals *host,
			     struct time_span span)
{
	double seconds = 0;

	for (int64_t second = MAX(span.start - scan->start, 0) / SECOND;
	     second < (int64_t)scan->seconds && scan->start + second * SECOND < span.end; second++)
		seconds += host->recorded[second];
	return seconds;
}
