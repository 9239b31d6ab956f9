#include "analysis/explain/details.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/cgroup_name.h"
#include "model/names/name_list.h"

/* A sum has few rows for its stacks, and each of those costs as much to read as this many rows. */
#define ROWS_OF_A_SUMMED_STACK 10
#define MOSTLY 0.5
#define MUCH_DILUTION 2
#define MOST_DRIFT 1.5

struct details details_of_episode(const struct survey *survey, const struct episode *episode)
{
	return (struct details){ *episode, .rule_number = rule_number(episode->rule),
				 .times = compared_seconds(survey, episode),
				 .clues = clue_readings_of(episode->rule) };
}

void details_free(struct details *details)
{
	free(details->service);
	attribution_free(&details->attribution);
	code_shares_free(&details->code);
	name_vec_free(&details->stall.place.path);
	clue_readings_free(&details->clues);
}

static bool reads_minutes_of(const struct details *details, struct time_span span)
{
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		if (span_length(span_overlap(span_widen_to(details->times.spans[phase], MINUTE),
					     span)) == span_length(span))
			return true;
	return false;
}

bool details_cover(const struct details *a, const struct details *b)
{
	return a->episode.host == b->episode.host && reads_minutes_of(a, b->times.spans[DURING]) &&
	       reads_minutes_of(a, b->times.spans[BESIDE]);
}

/* The cores that ran in one phase. */
struct phase_sums {
	double cores;
	struct attribution attribution;
	code_weights code, services;
	struct dict threads; /* Only for DURING. Each key is a PID and a TID. */
};

struct reader {
	details_vec *all;
	VEC(struct { struct phase_sums of[PHASE_COUNT]; }) sums; /* Numbered like the details. */
	struct code_table table;
	struct service_table services;
	struct matcher matcher;
	int64_t grain; /* Only the details that have this grain are being read. */
	uint64_t rows_read;
};

static bool counts_task(const struct details *details, const struct row_filter *filter,
			uint32_t task)
{
	const struct profile *profile = filter->profile;

	if (details->trend)
		return service_has_task(details->trend->service, filter, task);
	return details->episode.rule->signal != SIGNAL_VITAL_BY_CGROUP ||
	       cgroup_name_is_within(profile_string(profile, profile_task(profile, task)->cgroup),
				     details->episode.subject);
}

static bool counts_stack(const struct details *details, struct matcher *matcher,
			 const struct profile *profile, uint32_t stack)
{
	const struct episode *episode = &details->episode;

	if (details->trend || !rule_sums_stacks(episode->rule))
		return true;

	struct match match = matcher_match(matcher, profile, stack);

	if (rule_follows_service(episode->rule))
		return !match.is_own;
	return match_has(match, details->rule_number) &&
	       (!episode->rule->is_for_each_function ||
		streq(stack_trait_name(&matcher->classifier, match.traits.leaf), episode->subject));
}

/* What one file's rows are multiplied by for one phase of an episode. */
struct row_factors {
	enum phase phase;
	VEC(double) of_slice;
	VEC(bool) of_task;
};

static double cores_of(const struct details *details, struct row_factors *factors,
		       const struct row_filter *filter, const struct selected_row *selected)
{
	const struct row *row = selected->row;

	while (factors->of_task.len <= row->task)
		vec_push(&factors->of_task, counts_task(details, filter, factors->of_task.len));
	while (factors->of_slice.len <= row->slice) {
		const struct row next = { .slice = factors->of_slice.len };

		vec_push(&factors->of_slice, compared_factor(&details->times, factors->phase,
							     row_filter_slice(filter, &next)));
	}
	return factors->of_task.at[row->task]
		       ? (double)selected->amount.weight * factors->of_slice.at[row->slice]
		       : 0;
}

static void note_thread(struct phase_sums *sums, const struct task *task)
{
	uint32_t key[] = { task->pid, task->tid };

	profile_intern(&sums->threads, key);
}

static void add_rows(const struct details *details, enum phase phase, struct reader *reader,
		     const struct row_filter *filter, const selected_rows *rows)
{
	const struct profile *profile = filter->profile;
	struct phase_sums *sums = &vec_grow_to(&reader->sums, details - reader->all->at)->of[phase];
	struct row_factors factors = { phase };
	uint32_t stack = DICT_MISSING, record = DICT_MISSING;

	vec_each(selected, rows) {
		double cores = cores_of(details, &factors, filter, selected);

		if (cores == 0)
			continue;

		uint32_t service = service_of_row(&reader->services, filter, selected->row);

		if (details->episode.service &&
		    !streq(service_table_name(&reader->services, service),
			   details->episode.service))
			continue;
		if (selected->row->stack != stack) {
			stack = selected->row->stack;
			record = counts_stack(details, &reader->matcher, profile, stack)
					 ? code_table_add(&reader->table, &reader->matcher, profile,
							  stack)
					 : DICT_MISSING;
		}
		if (record == DICT_MISSING)
			continue;
		attribution_add(&sums->attribution, profile, selected->row, cores);
		if (phase == DURING)
			note_thread(sums, profile_task(profile, selected->row->task));
		*vec_grow_to(&sums->code, record) += cores;
		*vec_grow_to(&sums->services, service) += cores;
		sums->cores += cores;
	}
	attribution_end_file(&sums->attribution, filter);
	vec_free(&factors.of_slice);
	vec_free(&factors.of_task);
}

static bool is_in_file(const struct details *details, enum phase phase,
		       const struct metadata *metadata)
{
	vec_each(span, &metadata->spans)
		if (time_compared(&details->times, phase, span_widen_to(*span, MINUTE)))
			return true;
	return false;
}

static void add_to_episodes(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct reader *reader = context;
	const struct metadata *metadata = filter->metadata;
	autovec u32_vec vital_of = vitals_identify(&filter->profile->vitals);

	reader->rows_read += filter->profile->rows.len;
	service_table_enter_file(&reader->services);
	vec_each(details, reader->all) {
		bool has_during = is_in_file(details, DURING, metadata),
		     has_beside = is_in_file(details, BESIDE, metadata);

		if (details->times.grain != reader->grain || (!has_during && !has_beside) ||
		    !streq(details->episode.host->name, metadata->host))
			continue;
		details->is_scoped |= *metadata->scope && !streq(metadata->scope, WHOLE_HOST_SCOPE);

		bool has_its_stacks = metadata_is_of_waits(metadata) ==
				      (details->episode.rule->signal == SIGNAL_WAITS);

		if (has_its_stacks && has_during)
			add_rows(details, DURING, reader, filter, rows);
		if (has_its_stacks && has_beside && rule_sums_stacks(details->episode.rule))
			add_rows(details, BESIDE, reader, filter, rows);
		clue_readings_add(&details->clues, &details->times, details->episode.window,
				  &filter->profile->vitals, &vital_of);
	}
}

static struct aggregation aggregation_of(int64_t grain)
{
	return (struct aggregation){ grain, DIM_FILE | DIM_OWNER | (grain ? 0 : DIM_PID | DIM_TID),
				     .file_period = grain };
}

static int read_span(struct reader *reader, const struct totals_request *request,
		     struct aggregation aggregation, struct time_span span)
{
	struct selection selection = *request->selection;
	struct row_observer observer = { add_to_episodes, reader, aggregation,
					 .needs_owners = true };
	CLEANUP(totals_free) struct totals totals;

	selection.span = span;
	vec_each(details, reader->all)
		observer.takes_waits |= details->episode.rule->signal == SIGNAL_WAITS;

	int error =
		totals_compute(&(struct totals_request){ &selection, WEIGHT_CPU,
							 .show_progress = request->show_progress,
							 .observer = &observer },
			       &totals);

	if (reader->grain)
		reader->rows_read +=
			(uint64_t)ROWS_OF_A_SUMMED_STACK * dict_count(&totals.profile.stacks);
	matcher_free(&reader->matcher);
	reader->matcher = (struct matcher){};
	code_table_leave_profile(&reader->table);
	return error;
}

/*
 * In a long sum, a slight drift of the usual load outweighs a short episode. The scan has measured
 * the episode's size, so the calm time is scaled to leave just that much.
 */
static double drift_of(const struct details *details, const struct phase_sums of[PHASE_COUNT])
{
	const struct episode *episode = &details->episode;
	double own = episode->rule->signal == SIGNAL_MIX
			     ? 0
			     : (episode->level - episode->usual) / details->times.dilution;

	if (details->times.dilution < MUCH_DILUTION || of[BESIDE].cores <= 0)
		return 1;
	return fmin(fmax((of[DURING].cores - own) / of[BESIDE].cores, 1 / MOST_DRIFT), MOST_DRIFT);
}

static void name_service(struct details *details, const struct service_table *services,
			 struct phase_sums of[PHASE_COUNT], const double factors[PHASE_COUNT])
{
	const struct episode *episode = &details->episode;

	if (!rule_sums_stacks(episode->rule) && episode->rule->signal != SIGNAL_VITAL_BY_CGROUP)
		return;
	for (uint32_t i = 0; i < services->fields.len && !details->service; i++) {
		double growth = factors[DURING] * *vec_grow_to(&of[DURING].services, i) +
				factors[BESIDE] * *vec_grow_to(&of[BESIDE].services, i);

		if (episode->service ? streq(service_table_name(services, i), episode->service)
				     : details->cores > 0 && growth > MOSTLY * details->cores) {
			details->service = must_strdup(service_table_name(services, i));
			details->service_field = services->fields.at[i];
		}
	}
}

/* It frees the sums. What a fall has lost is the growth from it to the calm time. */
static void compare_phases(struct details *details, const struct reader *reader,
			   struct phase_sums of[PHASE_COUNT])
{
	const struct rule *rule = details->episode.rule;
	double scale = rule_sums_stacks(rule) ? details->times.dilution : 1;
	bool is_loss = episode_is_service_fall(&details->episode);
	double factors[PHASE_COUNT] = { scale, -scale * drift_of(details, of) };

	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		factors[phase] *= is_loss ? -1 : 1;
		details->cores += factors[phase] * of[phase].cores;
	}
	/* A sum also has the calm time around the episode, which would hide a change of mix. */
	for (size_t i = 0; i < MAX(of[DURING].code.len, of[BESIDE].code.len); i++) {
		double *during = vec_grow_to(&of[DURING].code, i),
		       *calm = vec_grow_to(&of[BESIDE].code, i);

		*calm *= fabs(factors[BESIDE]) / scale;
		*during = *during * scale - *calm * (scale - 1);
	}
	name_service(details, &reader->services, of, factors);
	details->thread_count = dict_count(&of[DURING].threads);
	code_shares_compute(&reader->table, &of[is_loss ? DURING : BESIDE].code,
			    &of[is_loss ? BESIDE : DURING].code, &details->code);
	/* A mix may change while no process grows, so they share what moved as they share the time.
	 */
	if (rule->signal == SIGNAL_MIX && of[DURING].cores > 0) {
		details->cores = details->code.growth;
		factors[DURING] = details->cores / of[DURING].cores;
		factors[BESIDE] = 0;
	}
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		attribution_merge(&details->attribution, &of[phase].attribution, factors[phase]);
		attribution_free(&of[phase].attribution);
		vec_free(&of[phase].code);
		vec_free(&of[phase].services);
		dict_free(&of[phase].threads);
	}
}

/* It frees the reader. */
static void finish_reading(struct reader *reader)
{
	vec_each(details, reader->all)
		compare_phases(details, reader,
			       vec_grow_to(&reader->sums, details - reader->all->at)->of);
	vec_free(&reader->sums);
	code_table_free(&reader->table);
	service_table_free(&reader->services);
}

static int compare_spans(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct time_span *)a)->start, ((const struct time_span *)b)->start);
}

/* Returns the length of the sums that are left of that moment, or 0 if its minute is still there.
 */
static int64_t grain_at(const struct selection *selection, int64_t time)
{
	struct selection moment = *selection;
	const struct source_reader reader = { .sections = ALL_SECTIONS,
					      .aggregation = aggregation_of(0) };

	/* No sum starts or ends here. */
	moment.span = (struct time_span){ time + 1, time + 2 };

	int64_t length = span_length(source_widen(&moment, &reader));

	return length > SECOND ? length : 0;
}

static int adapt_to_thinning(struct details *details, const struct selection *selection,
			     const struct survey *survey)
{
	struct time_span during = details->times.spans[DURING];
	int64_t grain = grain_at(selection, during.start);

	/* Thinning goes by whole hours. */
	if (during.start / HOUR != (during.end - SECOND) / HOUR)
		grain = MAX(grain, grain_at(selection, during.end - SECOND));
	return grain ? compared_sums(selection, survey, &details->episode, grain, &details->times)
		     : 0;
}

static int read_with_grain(struct reader *reader, const struct totals_request *request)
{
	autovec VEC(struct time_span) spans = {};
	int error = 0;

	vec_each(details, reader->all)
		for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
			if (details->times.grain == reader->grain &&
			    span_length(details->times.spans[phase]))
				vec_push(&spans,
					 span_widen_to(details->times.spans[phase], MINUTE));
	vec_sort(&spans, compare_spans, NULL);
	vec_each(span, &spans) {
		if (span < &vec_last(&spans) && span[1].start <= span->end)
			span[1] = span_around(span[0], span[1]);
		else if (!error)
			error = read_span(reader, request, aggregation_of(reader->grain), *span);
	}
	return error;
}

int details_read(details_vec *all, const struct totals_request *request,
		 const struct survey *survey, uint64_t *rows_read)
{
	struct reader reader = { all };
	CLEANUP(dict_free) struct dict grains = {};
	int error = 0;

	vec_each(details, all) {
		error = error ?: adapt_to_thinning(details, request->selection, survey);
		profile_intern(&grains, details->times.grain);
	}
	for (uint32_t i = 0; i < dict_count(&grains) && !error; i++) {
		reader.grain = *(const int64_t *)dict_key(&grains, i);
		error = read_with_grain(&reader, request);
	}
	*rows_read += reader.rows_read;
	finish_reading(&reader);
	vec_each(details, all)
		if (!error && episode_is_service_fall(&details->episode) && !details->times.grain)
			error = stall_find(request->selection, &details->episode, &details->stall);
	return error;
}

int details_read_trend(struct details *details, const struct totals_request *request)
{
	const struct trend *trend = details->trend;
	struct selection selection = *request->selection;
	const char *names[2];
	struct reader reader = { &(details_vec){ details, 1 }, .grain = HOUR };
	int error = 0;

	service_narrow(trend->service, names, &selection);
	details->times = (struct compared_times){ { trend->after.span, trend->before.span },
						  { trend->after.seconds, trend->before.seconds },
						  HOUR,
						  .dilution = 1 };
	for (enum phase phase = 0; phase < PHASE_COUNT && !error; phase++)
		error = read_span(&reader, &(struct totals_request){ &selection },
				  (struct aggregation){ HOUR, DIM_HOST | DIM_OWNER },
				  details->times.spans[phase]);
	finish_reading(&reader);
	return error;
}
