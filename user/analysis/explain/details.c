#include "analysis/explain/details.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/cgroup_name.h"
#include "model/name_list.h"

/* Only this much time on each side of a long episode's peak is read. */
#define NEAR_PEAK MINUTE
#define HOT_SHARE 0.33
#define BESIDE_TIME (30 * SECOND)

/* Returns the nearest time that is clear of other episodes, with a second to spare at each end. */
static struct time_span find_calm(const struct scan *scan, const struct episodes *all,
				  const struct episode *episode)
{
	struct time_span window = episode->window;
	struct time_span before = { MAX(episode->alone.start, window.start - BESIDE_TIME),
				    window.start - SECOND };
	struct time_span after = { window.end + SECOND,
				   MIN(episode->alone.end, window.end + BESIDE_TIME) };

	vec_each(anomaly, &all->anomalies) {
		if (anomaly->host != episode->host)
			continue;
		if (anomaly->window.end <= window.start)
			before.start = MAX(before.start, anomaly->window.end + SECOND);
		if (anomaly->window.start >= window.end)
			after.end = MIN(after.end, anomaly->window.start - SECOND);
	}

	bool has_before = 2 * host_seconds_recorded(scan, episode->host, before) >=
			  fmin(host_seconds_recorded(scan, episode->host, after), 10);

	return span_overlap(has_before ? before : after, episode->alone);
}

void details_init(struct details *details, const struct scan *scan, const struct episodes *all,
		  const struct episode *episode)
{
	struct time_span near_peak = { episode->peak_at - NEAR_PEAK, episode->peak_at + NEAR_PEAK };

	*details = (struct details){ *episode,
				     rule_number(episode->rule),
				     { span_overlap(episode->window, near_peak),
				       find_calm(scan, all, episode) } };
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		details->seconds[phase] =
			host_seconds_recorded(scan, episode->host, details->spans[phase]);
	for (size_t i = 0; i < MAX_CLUES_OF_A_RULE && episode->rule->clues[i]; i++)
		vec_push(&details->clues, (struct clue_reading){ episode->rule->clues[i] });
}

void details_free(struct details *details)
{
	attribution_free(&details->attribution);
	shares_free(&details->stacks);
	shares_free(&details->paths);
	free(details->hot_function);
	shares_free(&details->entries);
	shares_free(&details->user_code);
	for (int kind = 0; kind < SPIN_KIND_COUNT; kind++)
		shares_free(&details->lock_callers[kind]);
	vec_each(reading, &details->clues) {
		for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
			shares_free(&reading->sums[phase]);
			shares_free(&reading->seconds[phase]);
		}
	}
	vec_free(&details->clues);
}

struct reader {
	details_vec *all;
	struct matcher matcher;
};

static bool counts_row(const struct details *details, struct reader *reader,
		       const struct profile *profile, const struct row *row)
{
	const struct episode *episode = &details->episode;
	const struct rule *rule = episode->rule;

	if (rule->signal == SIGNAL_VITAL_BY_CGROUP)
		return cgroup_name_is_within(
			profile_string(profile, profile_task(profile, row->task)->cgroup),
			episode->subject);
	if (rule->signal != SIGNAL_SAMPLES)
		return true;

	struct match match = matcher_match(&reader->matcher, profile, row->stack);
	const char *leaf = stack_trait_name(&reader->matcher.classifier, match.traits.leaf);

	return match_has(match, details->rule_number) &&
	       (!rule->is_for_each_function || streq(leaf, episode->subject));
}

/*
 * Returns the factor that turns a row's nanoseconds in that slice into cores of growth. It is
 * positive during the episode, and negative in the calm time that is subtracted.
 */
static double factor_at(const struct details *details, struct time_span slice)
{
	double factor = 0;

	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		int64_t inside = span_length(span_overlap(details->spans[phase], slice));

		if (inside && details->seconds[phase] > 0 &&
		    (phase == DURING || details->episode.rule->signal == SIGNAL_SAMPLES))
			factor += (phase == DURING ? 1 : -1) *
				  share_of(inside, span_length(slice)) / details->seconds[phase] /
				  SECOND;
	}
	return factor;
}

static void fold_without_inlined(const struct profile *profile, uint32_t number, struct buf *out)
{
	struct stack stack = profile_stack(profile, number);

	for (size_t depth = 0; depth < stack.depth; depth++) {
		const char *text = profile_frame_text(profile, stack.frames[depth]);

		if (!depth || !ends_with(text, "_[i]"))
			buf_printf(out, "%s%s", depth ? ";" : "", text);
	}
}

static void fold_path(const struct profile *profile, uint32_t number, struct stack_traits traits,
		      struct buf *out)
{
	struct stack stack = profile_stack(profile, number);

	buf_add_text(out, "");
	for (size_t depth = traits.kernel_from < stack.depth ? traits.kernel_from : 1;
	     depth < stack.depth; depth++) {
		const char *text = profile_frame_text(profile, stack.frames[depth]);
		size_t length;
		enum frame_kind kind = frame_name_kind(text, &length);

		if (kind != FRAME_INLINED && kind != FRAME_INCOMPLETE)
			buf_printf(out, "%.*s;", (int)length, text);
	}
}

/* Follows the heaviest callee from the root, for as long as it has HOT_SHARE of the episode. */
static char *find_hot_function(const struct details *details)
{
	const struct shares *paths = &details->paths;
	autobuf struct buf path = {};
	char *function = must_strdup("");

	buf_add_text(&path, "");
	while (true) {
		CLEANUP(shares_free) struct shares callees = {};

		for (uint32_t i = 0; i < paths->weights.len; i++) {
			const char *rest = dict_key(&paths->names, i);

			if (!starts_with(rest, path.at))
				continue;
			rest += path.len;

			autofree char *callee =
				must_asprintf("%.*s", (int)strcspn(rest, ";"), rest);

			shares_add(&callees, callee, paths->weights.at[i]);
		}

		struct weighed_name heaviest = shares_heaviest(&callees);

		if (!*heaviest.name || heaviest.weight < HOT_SHARE * details->cores)
			break;
		buf_printf(&path, "%s;", heaviest.name);
		free(function);
		function = must_strdup(heaviest.name);
	}
	return function;
}

static void add_stack(struct details *details, struct reader *reader, const struct profile *profile,
		      uint32_t stack, double cores)
{
	const struct stack_classifier *names = &reader->matcher.classifier;
	struct stack_traits traits = matcher_match(&reader->matcher, profile, stack).traits;
	autobuf struct buf folded = {}, path = {};

	fold_path(profile, stack, traits, &path);
	fold_without_inlined(profile, stack, &folded);
	details->cores += cores;
	shares_add(&details->stacks, folded.at, cores);
	shares_add(&details->paths, path.at, cores);
	shares_add(&details->entries, stack_trait_name(names, traits.entry), cores);
	shares_add(&details->user_code, stack_trait_name(names, traits.user_code), cores);
	if (traits.spin)
		shares_add(&details->lock_callers[traits.spin],
			   traits.lock_caller ? stack_trait_name(names, traits.lock_caller)
					      : "[unknown]",
			   cores);
}

static void add_rows(struct details *details, struct reader *reader,
		     const struct row_filter *filter, const selected_rows *rows)
{
	const struct profile *profile = filter->profile;
	double of_stack = 0;

	vec_each(selected, rows) {
		const struct row *row = selected->row;
		double cores = (double)selected->amount.weight *
			       factor_at(details, row_filter_slice(filter, row));

		if (cores != 0 && counts_row(details, reader, profile, row)) {
			attribution_add(&details->attribution, profile, row, cores);
			of_stack += cores;
		}
		if (of_stack != 0 &&
		    (selected == &vec_last(rows) || selected[1].row->stack != row->stack)) {
			add_stack(details, reader, profile, row->stack, of_stack);
			of_stack = 0;
		}
	}
	attribution_end_file(&details->attribution, filter);
}

/*
 * Returns how much time a point counts for in that phase. A level belongs to the moment when it was
 * read. A count that overlaps the episode is credited to the episode in full. A count of 0 is true
 * of every part of its span, so it can count for both phases.
 */
static int64_t time_in_phase(const struct details *details, enum phase phase,
			     const struct point *point, bool is_level)
{
	struct time_span span = point->span;

	if (is_level)
		span.start = span.end - 1;

	int64_t inside = span_length(span_overlap(span, details->spans[phase]));

	if (!inside || (!is_level && !point->value))
		return inside;
	return phase == BESIDE && span_length(span_overlap(span, details->episode.window))
		       ? 0
		       : span_length(point->span);
}

static void add_clue(const struct details *details, struct clue_reading *reading,
		     const struct point *point, const char *subject)
{
	enum vital vital = reading->clue->vital.vital;
	bool is_level = vital_families[vital].kind == VITAL_IS_LEVEL;

	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		double seconds = (double)time_in_phase(details, phase, point, is_level) / SECOND;

		if (seconds <= 0)
			continue;
		shares_add(&reading->seconds[phase], subject, seconds);
		shares_add(&reading->sums[phase], subject,
			   (double)point->value / vital_scale(vital) * (is_level ? seconds : 1));
	}
}

static void add_clues(struct details *details, const struct vitals *vitals, u32_vec *vital_of)
{
	vec_each(point, &vitals->points) {
		const char *subject =
			vitals_string(vitals, vitals_series(vitals, point->series)->subject);

		vec_each(reading, &details->clues)
			if (vital_choice_has(reading->clue->vital,
					     *vec_grow_to(vital_of, point->series), subject))
				add_clue(details, reading, point, subject);
	}
}

double clue_reading_value(const struct clue_reading *reading, enum phase phase)
{
	const struct shares *sums = &reading->sums[phase];
	double value = sums->weights.len ? 0 : NAN;

	for (size_t i = 0; i < sums->weights.len; i++)
		value += sums->weights.at[i] / reading->seconds[phase].weights.at[i];
	return value;
}

static void add_to_episodes(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct reader *reader = context;
	const struct metadata *metadata = filter->metadata;
	struct time_span minute = { metadata->minute, metadata->minute + MINUTE };
	autovec u32_vec vital_of = vitals_identify(&filter->profile->vitals);

	vec_each(details, reader->all) {
		if (!streq(details->episode.host->name, metadata->host) ||
		    (!span_length(span_overlap(details->spans[DURING], minute)) &&
		     !span_length(span_overlap(details->spans[BESIDE], minute))))
			continue;
		details->is_scoped |= *metadata->scope && !streq(metadata->scope, WHOLE_HOST_SCOPE);
		add_rows(details, reader, filter, rows);
		add_clues(details, &filter->profile->vitals, &vital_of);
	}
}

static int read_span(details_vec *all, const struct totals_request *request, struct time_span span)
{
	struct selection selection = *request->selection;
	struct reader reader = { all };
	CLEANUP(totals_free) struct totals totals;

	selection.span = span;

	int error = totals_compute(
		&(struct totals_request){
			&selection, WEIGHT_CPU, .show_progress = request->show_progress,
			.observer =
				&(struct row_observer){ add_to_episodes, &reader, NO_AGGREGATION,
							.needs_owners = true } },
		&totals);

	matcher_free(&reader.matcher);
	return error;
}

static int compare_spans(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct time_span *)a)->start, ((const struct time_span *)b)->start);
}

int details_read(details_vec *all, const struct totals_request *request)
{
	autovec VEC(struct time_span) spans = {};

	vec_each(details, all)
		for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
			if (span_length(details->spans[phase]))
				vec_push(&spans,
					 (struct time_span){
						 details->spans[phase].start / MINUTE * MINUTE,
						 (details->spans[phase].end + MINUTE - 1) / MINUTE *
							 MINUTE });
	vec_sort(&spans, compare_spans, NULL);
	vec_each(span, &spans) {
		if (span < &vec_last(&spans) && span[1].start <= span->end) {
			span[1] = span_around(span[0], span[1]);
			continue;
		}

		int error = read_span(all, request, *span);

		if (error)
			return error;
	}
	vec_each(details, all)
		details->hot_function = details->episode.rule->is_for_each_function
						? must_strdup(details->episode.subject)
						: find_hot_function(details);
	return 0;
}
