#include "analysis/explain/scan/service_signals.h"

#include <math.h>

#include "base/text.h"

/* A function is left out of a minute in which it never has this share of its service. */
#define LEAST_KEPT_SHARE 0.15
/* One whose share stays this near its mean is stored as that mean, which is most of them. */
#define STEADY_WITHIN 0.2
#define SHORT_WINDOW 3
/* A smaller change shows over this many seconds, if it is this many standard deviations. */
#define LONG_WINDOW 10
#define DEVIATIONS 4
/* Or a rare function's one sample would be a change. */
#define LEAST_VARIANCE 0.05
/* A service is left out of a minute in which it took less CPU time, and had no burst. */
#define LEAST_KEPT_SECONDS 0.3
/* With less CPU time in the minute, its mix counts only in the seconds of a burst. */
#define LEAST_SECONDS_FOR_MIX 1

struct part_key {
	uint32_t service, function;
};

struct part {
	minute_values values;
	uint64_t last_stack;
};

struct measurer {
	struct matcher *matcher;
	const struct row_filter *filter;
	struct service_table names;
	VEC(struct seconds) services;
	struct dict part_keys;
	VEC(struct part) parts;
	uint64_t stack_count;
};

static double sum_of(const float *values, int count)
{
	double sum = 0;

	while (count--)
		sum += values[count];
	return sum;
}

static double peak_of(const minute_values values)
{
	float peak = 0;

	for (int second = 0; second < SECONDS_A_MINUTE; second++)
		peak = fmaxf(peak, values[second]);
	return peak;
}

/* Inlined calls are left out, since they appear when debug information is loaded. */
static void add_to_functions(struct measurer *measurer, uint32_t service,
			     const struct selected_row *first, const struct selected_row *end)
{
	const struct profile *profile = measurer->filter->profile;
	struct function_table *functions = &measurer->matcher->classifier.functions;
	struct stack stack = profile_stack(profile, first->row->stack);
	size_t user_end =
		matcher_match(measurer->matcher, profile, first->row->stack).traits.kernel_from;
	minute_values values = {};

	for (; first < end; first++)
		minute_add_row(values, measurer->filter, first);
	measurer->stack_count++;
	for (size_t depth = 1; depth < user_end; depth++) {
		struct part_key key = { service, function_of(functions, stack, depth) };
		const struct function *function = function_at(functions, key.function);

		if ((function->kind != FRAME_USER && function->kind != FRAME_JIT) ||
		    *function_string(functions, function->name) == '[')
			continue;
		key.function = function->name;

		struct part *part =
			vec_grow_to(&measurer->parts, profile_intern(&measurer->part_keys, key));

		if (part->last_stack == measurer->stack_count)
			continue;
		part->last_stack = measurer->stack_count;
		for (int second = 0; second < SECONDS_A_MINUTE; second++)
			part->values[second] += values[second];
	}
}

/* Returns whether the part is off its mean share in some window, by `least` seconds or more. */
static bool strays(const float *part, const float *whole, double mean, int window, double least,
		   double sample)
{
	for (int first = 0; first + window <= SECONDS_A_MINUTE; first++) {
		double own = sum_of(part + first, window), all = sum_of(whole + first, window);
		double off = fabs(own - mean * all);
		double variance = all * sample * fmax(mean * (1 - mean), LEAST_VARIANCE);

		if (off > STEADY_WITHIN * all && off >= least &&
		    off * off >= DEVIATIONS * DEVIATIONS * variance)
			return true;
	}
	return false;
}

static void add_mix(struct measurer *measurer, const struct part *part, double least,
		    struct tracks *tracks)
{
	const struct part_key *key = dict_key(&measurer->part_keys, part - measurer->parts.at);
	const float *whole = vec_grow_to(&measurer->services, key->service)->of;
	float mean =
		(float)(sum_of(part->values, SECONDS_A_MINUTE) / sum_of(whole, SECONDS_A_MINUTE));
	double sample = (double)measurer->filter->metadata->period / SECOND;
	bool is_steady =
		peak_of(part->values) < LEAST_KEPT_SHARE * least ||
		(!strays(part->values, whole, mean, SHORT_WINDOW, SHORT_WINDOW * least / 2, 0) &&
		 !strays(part->values, whole, mean, LONG_WINDOW, 0, sample));
	minute_values shares = {};

	if (is_steady && mean < LEAST_KEPT_SHARE)
		return;
	for (int second = 0; second < SECONDS_A_MINUTE; second++)
		shares[second] = whole[second] > 0 ? part->values[second] / whole[second] : 0;

	autofree char *name = must_asprintf(
		"%s%s %s%c%s", rule_with_signal(SIGNAL_MIX)->cause, is_steady ? STEADY_MARK : "",
		service_table_name(&measurer->names, key->service), FUNCTION_MARK,
		stack_trait_name(&measurer->matcher->classifier, key->function));

	tracks_add(tracks, name, is_steady ? &mean : shares, is_steady ? 1 : SECONDS_A_MINUTE);
}

static bool has_whole_mix(const struct seconds *service, double size_factor)
{
	return sum_of(service->of, SECONDS_A_MINUTE) >= LEAST_SECONDS_FOR_MIX * size_factor;
}

static void measure_mixes(struct measurer *measurer, const selected_rows *rows,
			  const uint32_t *of_row, double size_factor, struct tracks *tracks)
{
	double least = rule_with_signal(SIGNAL_MIX)->least_change * size_factor;
	autovec VEC(bool) is_busy = {};

	vec_each(service, &measurer->services)
		vec_push(&is_busy,
			 peak_of(service->of) >= least || has_whole_mix(service, size_factor));
	for (size_t first = 0, end; first < rows->len; first = end) {
		uint32_t service = of_row[first];

		for (end = first + 1; end < rows->len && of_row[end] == service &&
				      rows->at[end].row->stack == rows->at[first].row->stack;)
			end++;
		if (service < is_busy.len && is_busy.at[service])
			add_to_functions(measurer, service, rows->at + first, rows->at + end);
	}
	vec_each(part, &measurer->parts)
		add_mix(measurer, part, least, tracks);
}

static void add_services(const struct measurer *measurer, double size_factor, struct tracks *tracks)
{
	const struct rule *rule = rule_with_signal(SIGNAL_SERVICE);

	vec_each(service, &measurer->services) {
		if (2 * peak_of(service->of) < rule->least_change * size_factor &&
		    sum_of(service->of, SECONDS_A_MINUTE) < LEAST_KEPT_SECONDS * size_factor)
			continue;

		const char *subject =
			service_table_name(&measurer->names, service - measurer->services.at);
		autofree char *name = must_asprintf("%s %s", rule->cause, subject);
		autofree char *mark = must_asprintf("%s" STEADY_MARK " %s", rule->cause, subject);

		tracks_add(tracks, name, service->of, SECONDS_A_MINUTE);
		tracks_add(tracks, mark, &(float){ has_whole_mix(service, size_factor) }, 1);
	}
}

void service_signals_measure(struct matcher *matcher, const struct row_filter *filter,
			     const selected_rows *rows, double size_factor, struct tracks *tracks)
{
	struct measurer measurer = { matcher, filter };
	autofree uint32_t *of_row = must_calloc(rows->len, sizeof(*of_row));
	bool is_own = false;

	vec_each(selected, rows) {
		if (selected == rows->at || selected[-1].row->stack != selected->row->stack)
			is_own = matcher_match(matcher, filter->profile, selected->row->stack)
					 .is_own;

		uint32_t service = is_own ? DICT_MISSING
					  : service_of_row(&measurer.names, filter, selected->row);

		of_row[selected - rows->at] = service;
		if (!is_own)
			minute_add_row(vec_grow_to(&measurer.services, service)->of, filter,
				       selected);
	}
	add_services(&measurer, size_factor, tracks);
	measure_mixes(&measurer, rows, of_row, size_factor, tracks);
	service_table_free(&measurer.names);
	vec_free(&measurer.services);
	dict_free(&measurer.part_keys);
	vec_free(&measurer.parts);
}
