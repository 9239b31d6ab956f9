#include "analysis/explain/minute.h"

#include "base/clock.h"
#include "model/cgroup_name.h"

/* An idle CPU's frequency says nothing. */
#define BUSY_SHARE 0.5

void minute_signals_free(struct minute_signals *minute)
{
	dict_free(&minute->keys);
	vec_free(&minute->signals);
}

/* `subject_number` tells the rule's subjects apart. */
static struct minute_signal *signal_of(struct minute_signals *minute, const struct rule *rule,
				       uint32_t subject_number)
{
	uint32_t key[] = { rule - rules, subject_number };
	struct minute_signal *signal =
		vec_grow_to(&minute->signals, profile_intern(&minute->keys, key));

	signal->rule = rule;
	signal->subject = "";
	return signal;
}

void minute_spread(minute_values values, struct time_span span, double amount)
{
	for (int64_t second = span.start / SECOND;
	     second < SECONDS_A_MINUTE && second * SECOND < span.end; second++) {
		struct time_span own = { second * SECOND, (second + 1) * SECOND };

		values[second] += (float)(amount * share_of(span_length(span_overlap(own, span)),
							    span_length(span)));
	}
}

static void add_row(minute_values values, const struct row_filter *filter,
		    const struct selected_row *selected)
{
	int64_t slice = filter->metadata->slice_ns, start = selected->row->slice * slice;

	minute_spread(values, (struct time_span){ start, start + slice },
		      (double)selected->amount.weight / SECOND);
}

void minute_add_samples(struct minute_signals *minute, struct matcher *matcher,
			const struct row_filter *filter, const selected_rows *rows)
{
	autovec u32_vec targets = {};
	struct match match = {};

	vec_each(selected, rows) {
		uint32_t stack = selected->row->stack;

		if (selected == rows->at || selected[-1].row->stack != stack) {
			match = matcher_match(matcher, filter->profile, stack);
			targets.len = 0;
			for (uint32_t bits = match.rules; bits; bits &= bits - 1) {
				const struct rule *rule = &rules[__builtin_ctz(bits)];

				if (!rule->is_for_each_function || match.anatomy.leaf)
					vec_push(&targets, signal_of(minute, rule,
								     rule->is_for_each_function
									     ? match.anatomy.leaf
									     : 0) -
								   minute->signals.at);
			}
		}
		minute->own_ns += match.is_own ? selected->amount.weight : 0;
		vec_each(target, &targets)
			add_row(minute->signals.at[*target].values, filter, selected);
	}
	/* Only now do the names stay where they are. */
	for (uint32_t i = 0; i < minute->signals.len; i++)
		minute->signals.at[i].subject = anatomy_name(
			&matcher->anatomist, ((uint32_t *)dict_key(&minute->keys, i))[1]);
}

struct seconds {
	minute_values of;
};

struct vital_reader {
	struct minute_signals *minute;
	const struct row_filter *filter;
	const selected_rows *rows;
	VEC(struct seconds) busy; /* by CPU */
	struct dict cgroups;
	VEC(struct seconds) used; /* by the samples of those */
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
			add_row(used, reader->filter, selected);
	return used;
}

/* A cgroup is read only at each drain, but its samples tell in which seconds it ran. */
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
	if (sum <= 0 && !selection_has_filters(reader->filter->selection))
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

static void add_point(struct vital_reader *reader, const struct rule *rule, enum vital vital,
		      const struct point *point)
{
	const struct vitals *vitals = &reader->filter->profile->vitals;
	uint32_t subject_number = vitals_series(vitals, point->series)->subject;
	const char *subject = vitals_string(vitals, subject_number);
	bool is_divisor = vital_choice_has(rule->per, vital, subject);

	if (!point->value || (!is_divisor && !vital_choice_has(rule->of, vital, subject)))
		return;

	struct minute_signal *signal =
		signal_of(reader->minute, rule, rule->method == VITAL_EACH ? subject_number : 0);
	struct time_span span = span_in_minute(reader, point);
	double amount = (double)point->value / vital_scale(vital);

	if (rule->method == VITAL_EACH) {
		signal->subject = subject;
		spread_by_use(reader, signal, span, amount);
	} else if (rule->method == VITAL_WHILE_BUSY) {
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

void minute_add_vitals(struct minute_signals *minute, const struct row_filter *filter,
		       const selected_rows *rows)
{
	const struct vitals *vitals = &filter->profile->vitals;
	struct vital_reader reader = { minute, filter, rows };
	autovec u32_vec vital_of = vitals_identify(vitals);

	vec_each(point, &vitals->points) {
		const char *cpu =
			vitals_string(vitals, vitals_series(vitals, point->series)->subject);

		if (is_busy_time(*vec_grow_to(&vital_of, point->series)))
			minute_spread(busy_seconds_of(&reader, cpu), span_in_minute(&reader, point),
				      (double)point->value / SECOND);
	}
	vec_each(point, &vitals->points) {
		enum vital vital = *vec_grow_to(&vital_of, point->series);

		for (const struct rule *rule = rules; rule < rules + rule_count; rule++)
			if (rule->method != OF_SAMPLES && rule->of.vital == vital)
				add_point(&reader, rule, vital, point);
	}
	vec_free(&reader.busy);
	vec_free(&reader.used);
	dict_free(&reader.cgroups);
}
