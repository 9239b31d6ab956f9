#include "analysis/explain/scan/minute_signals.h"

#include <math.h>

#include "analysis/explain/scan/service_signals.h"
#include "base/text.h"
#include "model/cgroup_name.h"

/* A CPU counts as busy from this share of a second. An idle CPU's frequency means nothing. */
#define BUSY_SHARE 0.5
#define SMALL_HOST_CPUS 8
/* To bound the size, a function's second is dropped if below this share of the least change. */
#define KEPT_SHARE 0.25
#define LEAST_KEPT_WAIT 0.02 /* threads */
/* On a CPU that is less busy than this, tasks seldom have to wait for their turn. */
#define CROWDED_SHARE 0.7
#define FULL_SHARE 0.95 /* of the CPUs' time */

struct minute_signal {
	const struct rule *rule;
	const char *subject;
	minute_values values, per;
};

struct minute_signals {
	struct dict keys;
	struct service_table services;
	VEC(struct minute_signal) signals;
	minute_values own;
};

static void minute_signals_free(struct minute_signals *minute)
{
	dict_free(&minute->keys);
	service_table_free(&minute->services);
	vec_free(&minute->signals);
}

/* Finds or adds a signal. `subject_number` tells apart the signals of one rule. */
static struct minute_signal *signal_of(struct minute_signals *minute, uint32_t rule_number,
				       uint32_t subject_number)
{
	uint32_t key[] = { rule_number, subject_number };
	struct minute_signal *signal =
		vec_grow_to(&minute->signals, profile_intern(&minute->keys, key));

	signal->rule = rules[rule_number];
	signal->subject = "";
	return signal;
}

/* Lists the indexes of the signals to which the samples of a matched stack are added. */
static void list_targets(struct minute_signals *minute, struct match match, u32_vec *targets)
{
	targets->len = 0;
	for (uint64_t bits = match.rules; bits; bits &= bits - 1) {
		uint32_t number = __builtin_ctzll(bits);
		bool is_by_function = rules[number]->is_for_each_function;

		if (rules[number]->signal == SIGNAL_NONE || (is_by_function && !match.traits.leaf))
			continue;

		const struct minute_signal *signal =
			signal_of(minute, number, is_by_function ? match.traits.leaf : 0);

		vec_push(targets, signal - minute->signals.at);
	}
}

static void minute_add_samples(struct minute_signals *minute, struct matcher *matcher,
			       const struct row_filter *filter, const selected_rows *rows)
{
	autovec u32_vec targets = {};
	struct match match = {};

	vec_each(selected, rows) {
		uint32_t stack = selected->row->stack;

		if (selected == rows->at || selected[-1].row->stack != stack) {
			match = matcher_match(matcher, filter->profile, stack);
			list_targets(minute, match, &targets);
		}
		if (match.is_own)
			minute_add_row(minute->own, filter, selected);
		vec_each(target, &targets)
			minute_add_row(minute->signals.at[*target].values, filter, selected);
	}
	/* Classifying a stack can move the names in memory, so point at them only at the end. */
	for (uint32_t i = 0; i < minute->signals.len; i++)
		minute->signals.at[i].subject = stack_trait_name(
			&matcher->classifier, ((uint32_t *)dict_key(&minute->keys, i))[1]);
}

static void minute_add_waits(struct minute_signals *minute, struct matcher *matcher,
			     const struct row_filter *filter, const selected_rows *rows)
{
	const struct profile *profile = filter->profile;

	vec_each(selected, rows) {
		uint64_t bits = matcher_match(matcher, profile, selected->row->stack).rules;

		for (; bits; bits &= bits - 1)
			minute_add_row(
				signal_of(minute, __builtin_ctzll(bits),
					  service_of_row(&minute->services, filter, selected->row))
					->values,
				filter, selected);
	}
	for (uint32_t i = 0; i < minute->signals.len; i++)
		minute->signals.at[i].subject = service_table_name(
			&minute->services, ((uint32_t *)dict_key(&minute->keys, i))[1]);
}

struct vital_reader {
	struct minute_signals *minute;
	const struct row_filter *filter;
	const selected_rows *rows;
	VEC(struct seconds) busy; /* Each CPU's busy time in each second. */
	struct dict cgroups;
	VEC(struct seconds) used; /* Each of those cgroups' sampled time in each second. */
};

static struct time_span span_in_minute(const struct vital_reader *reader, const struct point *point)
{
	int64_t minute = reader->filter->metadata->minute;

	return (struct time_span){ point->span.start - minute, point->span.end - minute };
}

static float *busy_seconds_of(struct vital_reader *reader, const char *cpu)
{
	return vec_grow_to(&reader->busy, (uint16_t)strtoul(cpu, NULL, 10))->of;
}

static const float *use_of_cgroup(struct vital_reader *reader, const char *path)
{
	const struct profile *profile = reader->filter->profile;
	uint32_t number = dict_add_text(&reader->cgroups, path);

	if (number < reader->used.len)
		return reader->used.at[number].of;

	float *used = vec_grow_to(&reader->used, number)->of;
	autovec u32_vec is_inside = {};

	for (uint32_t task = 0; task < dict_count(&profile->tasks); task++)
		vec_push(&is_inside,
			 cgroup_name_is_within(
				 profile_string(profile, profile_task(profile, task)->cgroup),
				 path));
	vec_each(selected, reader->rows)
		if (*vec_grow_to(&is_inside, selected->row->task))
			minute_add_row(used, reader->filter, selected);
	return used;
}

/* A cgroup's vitals are read only at each drain, but its samples tell in which seconds it ran. */
static void spread_by_use(struct vital_reader *reader, struct minute_signal *signal,
			  struct time_span span, double amount)
{
	const float *used = use_of_cgroup(reader, signal->subject);
	minute_values parts = {};
	double sum = 0;

	minute_spread(parts, span, 1);
	for (int second = 0; second < SECONDS_A_MINUTE; second++)
		sum += parts[second] *= used[second];
	for (int second = 0; second < SECONDS_A_MINUTE && sum > 0; second++)
		signal->values[second] += (float)(amount * parts[second] / sum);
	if (sum <= 0 && !selection_picks_rows(reader->filter->selection))
		minute_spread(signal->values, span, amount);
}

static void add_level_while_busy(struct minute_signal *signal, const float *busy,
				 struct time_span span, double level)
{
	minute_values parts = {};

	minute_spread(parts, span, (double)span_length(span) / SECOND);
	for (int second = 0; second < SECONDS_A_MINUTE; second++) {
		if (busy[second] >= BUSY_SHARE) {
			signal->values[second] += (float)level * parts[second];
			signal->per[second] += parts[second];
		}
	}
}

static void add_point(struct vital_reader *reader, uint32_t rule_number, enum vital vital,
		      const struct point *point)
{
	const struct rule *rule = rules[rule_number];
	const struct vitals *vitals = &reader->filter->profile->vitals;
	uint32_t subject_number = vitals_series(vitals, point->series)->subject;
	const char *subject = vitals_string(vitals, subject_number);
	bool is_divisor = vital_choice_has(rule->divisor, vital, subject);

	if (!point->value || (!is_divisor && !vital_choice_has(rule->vital, vital, subject)))
		return;

	struct minute_signal *signal =
		signal_of(reader->minute, rule_number,
			  rule->signal == SIGNAL_VITAL_BY_CGROUP ? subject_number : 0);
	struct time_span span = span_in_minute(reader, point);
	double amount = (double)point->value / vital_scale(vital);

	if (rule->signal == SIGNAL_VITAL_BY_CGROUP) {
		signal->subject = subject;
		spread_by_use(reader, signal, span, amount);
	} else if (rule->signal == SIGNAL_VITAL_WHILE_BUSY) {
		add_level_while_busy(signal, busy_seconds_of(reader, subject), span, amount);
	} else {
		minute_spread(is_divisor ? signal->per : signal->values, span, amount);
	}
}

static bool is_busy_time(enum vital vital)
{
	return vital < CPU_STATE_COUNT && vital != VITAL_CPU_IDLE && vital != VITAL_CPU_IOWAIT &&
	       vital != VITAL_CPU_STEAL;
}

static bool rule_reads(const struct rule *rule, enum vital vital)
{
	return rule->vital.subjects && (rule->vital.vital == vital ||
					(rule->divisor.subjects && rule->divisor.vital == vital));
}

/* Returns the share of the work that was done on crowded CPUs. `all` is the busy and idle time. */
static float crowded_share(const struct vital_reader *reader, int second, float busy, float all)
{
	float crowded = 0;

	vec_each(cpu, &reader->busy)
		if (cpu->of[second] * (float)reader->busy.len >= CROWDED_SHARE * all)
			crowded += cpu->of[second];
	return crowded / busy;
}

/*
 * Some kernels do not count pressure, and it is 0 while every CPU has just one task. It also counts
 * tasks that wait for their cgroup's quota, while the CPUs are idle.
 */
static void correct_pressure(struct vital_reader *reader, const minute_values idle)
{
	float *values =
		signal_of(reader->minute, rule_number(rule_with_signal(SIGNAL_SATURATION)), 0)
			->values;

	for (int second = 0; second < SECONDS_A_MINUTE; second++) {
		float busy = 0;

		vec_each(cpu, &reader->busy)
			busy += cpu->of[second];
		if (busy > FULL_SHARE * (busy + idle[second]))
			values[second] = 1;
		else if (busy > 0)
			values[second] = fminf(values[second], crowded_share(reader, second, busy,
									     busy + idle[second]));
	}
}

static void minute_add_vitals(struct minute_signals *minute, const struct row_filter *filter,
			      const selected_rows *rows)
{
	const struct vitals *vitals = &filter->profile->vitals;
	struct vital_reader reader = { minute, filter, rows };
	autovec u32_vec vital_of = vitals_identify(vitals);
	uint64_t rules_of_vital[VITAL_COUNT] = {};
	minute_values idle = {};

	for (enum vital vital = 0; vital < VITAL_COUNT; vital++)
		for (size_t number = 0; number < rule_count; number++)
			rules_of_vital[vital] |= (uint64_t)rule_reads(rules[number], vital)
						 << number;

	vec_each(point, &vitals->points) {
		const char *cpu =
			vitals_string(vitals, vitals_series(vitals, point->series)->subject);

		if (is_busy_time(*vec_grow_to(&vital_of, point->series)))
			minute_spread(busy_seconds_of(&reader, cpu), span_in_minute(&reader, point),
				      (double)point->value / SECOND);
		else if (vital_of.at[point->series] == VITAL_CPU_IDLE ||
			 vital_of.at[point->series] == VITAL_CPU_IOWAIT)
			minute_spread(idle, span_in_minute(&reader, point),
				      (double)point->value / SECOND);
	}
	vec_each(point, &vitals->points) {
		enum vital vital = *vec_grow_to(&vital_of, point->series);

		for (uint64_t bits = rules_of_vital[vital]; bits; bits &= bits - 1)
			add_point(&reader, __builtin_ctzll(bits), vital, point);
	}
	correct_pressure(&reader, idle);
	vec_free(&reader.busy);
	vec_free(&reader.used);
	dict_free(&reader.cgroups);
}

double minute_size_factor(const struct row_filter *filter)
{
	const struct selection *selection = filter->selection;
	double cpus = json_number_value(json_object_get(filter->metadata->facts, "cpus"));
	bool is_whole_host = streq(filter->metadata->scope, WHOLE_HOST_SCOPE) &&
			     !selection_picks_cgroups(selection) && !selection->pids.len &&
			     !selection->comms.len;

	return is_whole_host ? sqrt(fmax(cpus / SMALL_HOST_CPUS, 1)) : 1;
}

static void add_tracks(struct minute_signal *signal, double size_factor, struct tracks *tracks)
{
	const struct rule *rule = signal->rule;
	double least = rule->is_for_each_function ? KEPT_SHARE * rule->least_change * size_factor
		       : rule->signal == SIGNAL_WAITS ? LEAST_KEPT_WAIT
						      : 0;
	bool has_value = false;

	for (int second = 0; second < SECONDS_A_MINUTE; second++) {
		if (signal->values[second] <= least)
			signal->values[second] = signal->per[second] = 0;
		else
			has_value = true;
	}
	if (!has_value)
		return;

	autofree char *name = must_asprintf("%s %s", rule->cause, signal->subject);
	autofree char *divisor =
		must_asprintf("%s" DIVISOR_MARK " %s", rule->cause, signal->subject);

	tracks_add(tracks, name, signal->values, SECONDS_A_MINUTE);
	tracks_add(tracks, divisor, signal->per, SECONDS_A_MINUTE);
}

void minute_signals_measure(struct matcher *matcher, const struct row_filter *filter,
			    const selected_rows *rows, struct tracks *tracks)
{
	CLEANUP(minute_signals_free) struct minute_signals minute = {};
	double size_factor = minute_size_factor(filter);

	if (metadata_is_of_waits(filter->metadata)) {
		minute_add_waits(&minute, matcher, filter, rows);
	} else {
		service_signals_measure(matcher, filter, rows, size_factor, tracks);
		minute_add_samples(&minute, matcher, filter, rows);
		minute_add_vitals(&minute, filter, rows);
	}
	vec_each(signal, &minute.signals)
		add_tracks(signal, size_factor, tracks);
	tracks_add(tracks, OWN_TRACK, minute.own, SECONDS_A_MINUTE);
	tracks->are_measured = true;
}
