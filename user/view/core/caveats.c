#include "view/core/caveats.h"

#include "base/text.h"
#include "view/core/figures.h"

#define WIDENED_FOR_IDLE "the time was widened to whole minutes, by which idle time is kept"
#define MAX_PROBLEMS_LISTED 10
/* Hosts drain at different moments, so an end that is less early than this is normal. */
#define EARLY_END (30 * SECOND)

char *span_text(struct time_span span)
{
	/* Round outwards to whole seconds, unless the span is short. */
	if (span.end - span.start >= 2 * SECOND)
		span = (struct time_span){ span.start / SECOND * SECOND,
					   (span.end + SECOND - 1) / SECOND * SECOND };

	struct short_text start = time_text(span.start), end = time_text(span.end);
	size_t date_length = strlen("2026-12-25 ");

	return must_asprintf("%s to %s (%s)", start.text,
			     end.text +
				     (strncmp(start.text, end.text, date_length) ? 0 : date_length),
			     zone_text(span.start).text);
}

struct short_text weight_text(uint64_t amount, const char *weight)
{
	struct short_text out;

	if (weight_is_time(weight))
		snprintf(out.text, sizeof(out.text), "%.20s of %s",
			 duration_text((double)amount).text,
			 streq(weight, WEIGHT_CPU)    ? "CPU time"
			 : streq(weight, WEIGHT_WALL) ? "wall time"
						      : "waiting");
	else
		snprintf(out.text, sizeof(out.text), "%lu %.64s", amount, weight);
	return out;
}

static void add_losses(const struct coverage *coverage, name_vec *caveats)
{
	static const char *const explanations[LOSS_CAUSE_COUNT] = {
		[LOST_MAP_FULL] = "the sample map was full (record with a shorter --drain)",
		[LOST_RING_FULL] = "the ring buffer was full (record with a larger --ring-size)",
		[LOST_STACK_UNKNOWN] = "their stacks never reached the recorder",
		[LOST_WRITE_FAILED] = "the archive could not be written",
		[LOST_NESTED] = "they came in the middle of another event's sample",
		[LOST_OTHER] = "of other causes",
	};
	const struct metadata *minutes = &coverage->minutes;
	double unsampled = coverage_unsampled_share(coverage);

	for (int cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		if (minutes->lost[cause])
			vec_push(caveats,
				 must_asprintf("%lu of the %lu samples in these minutes (%.1f%%) "
					       "were lost because %s",
					       minutes->lost[cause], minutes->seen,
					       100 * share_of(minutes->lost[cause], minutes->seen),
					       explanations[cause]));
	if (unsampled > 0)
		vec_push(caveats, must_asprintf("the timer missed %.0f%% of the CPUs' busy time in "
						"these minutes: the kernel skips it during BPF map "
						"calls and while interrupts are off",
						100 * unsampled));
}

static void add_incomplete_stacks(const struct totals *totals, name_vec *caveats)
{
	autovec incomplete_count_vec incomplete_stacks = totals_incomplete_stacks(totals);
	autobuf struct buf causes = {};
	uint64_t incomplete_count = 0;

	vec_each(cause, &incomplete_stacks) {
		const char *name = cause->marker + strlen(INCOMPLETE_PREFIX);

		buf_printf(&causes, "%s%lu %.*s", incomplete_count ? ", " : "", cause->samples,
			   (int)strcspn(name, "]"), name);
		incomplete_count += cause->samples;
	}
	if (incomplete_count)
		vec_push(caveats,
			 must_asprintf("%lu of %lu samples (%.1f%%) have incomplete stacks, which "
				       "are marked: %s",
				       incomplete_count, totals->all.samples,
				       100 * share_of(incomplete_count, totals->all.samples),
				       causes.at));
}

static void add_weight(const struct totals *totals, const char *weight, name_vec *caveats)
{
	if (totals->uncounted_samples)
		vec_push(caveats,
			 must_asprintf("%lu samples were recorded without %s, and weigh nothing",
				       totals->uncounted_samples, weight));
	if (totals->samples_in_other_unit)
		vec_push(caveats,
			 must_asprintf("%lu samples of %s are left out, since they are not "
				       "weighed in %s. Select their time to see them",
				       totals->samples_in_other_unit, totals->event, totals->unit));
	if (totals->mixed_weight)
		vec_push(caveats,
			 must_asprintf("%.0f%% of the %s come from intervals in which other "
				       "threads also ran",
				       100 * share_of(totals->mixed_weight, totals->all.weight),
				       weight));
}

static void add_scaled_counters(const struct counter_sums *sums, name_vec *caveats)
{
	vec_each(column, &sums->columns) {
		double counted = share_of(column->running_ns, column->enabled_ns);

		if (column->enabled_ns && counted < 0.99)
			vec_push(caveats,
				 must_asprintf(
					 "%s shared its hardware: it was counted for %.0f%% of "
					 "the time%s",
					 column->name, 100 * counted,
					 column->running_ns ? ", and is scaled up" : ""));
	}
}

/* A time counts as recorded if any host has it, so hosts that end early make it read low. */
static void add_early_ends(const struct coverage *coverage, name_vec *caveats)
{
	int64_t first = INT64_MAX;
	size_t count = 0;

	vec_each(end, &coverage->source.host_ends) {
		if (!*end || *end + EARLY_END > coverage->recorded.end)
			continue;
		first = MIN(first, *end);
		count++;
	}
	if (count)
		vec_push(caveats, must_asprintf("%zu of the %zu hosts stopped or had sent nothing "
						"newer, from %s on, so later times read low",
						count, coverage->source.host_ends.len,
						time_text(first / SECOND * SECOND).text));
}

static void add_hosts_without_event(const struct totals *totals, name_vec *caveats)
{
	const struct dict *passed = &totals->hosts_of_other_events;
	unsigned count = 0;

	for (uint32_t i = 0; i < dict_count(passed); i++) {
		const char *host = dict_key(passed, i);

		count += dict_find_text(&totals->coverage.source.hosts, host) == DICT_MISSING;
	}
	if (count)
		vec_push(caveats, must_asprintf("this leaves out %u host%s that did not sample %s. "
						"--event chooses another",
						count, plural(count), totals->event));
}

static void add_waits(const struct totals *totals, name_vec *caveats)
{
	double share = share_of(totals->waits_recorded_ns, totals->event_recorded_ns);

	if (totals->time == TIME_WALL && totals->event_recorded_ns && share < 0.95)
		vec_push(caveats,
			 must_asprintf("waits were recorded in only %.0f%% of this time, so "
				       "the rest has its CPU time alone",
				       100 * share));
	if (totals->was_widened_for_idle)
		vec_push(caveats, must_strdup(WIDENED_FOR_IDLE));
}

static void add_thinning(const struct coverage *coverage, name_vec *caveats)
{
	const struct thinning_effects *effects = &coverage->source.thinning;
	autofree char *widened_to = span_text(coverage_has_time(coverage) ? coverage->recorded
									  : effects->asked),
		      *coarse = span_text(effects->coarse),
		      *without_detail = span_text(effects->without_detail),
		      *left_out = span_text(effects->left_out);

	if (span_length(effects->asked) && coverage_passes(coverage, effects->asked))
		vec_push(caveats, must_asprintf("the time was widened to %s, since the archive is "
						"thinned there and has only sums",
						widened_to));
	if (span_length(effects->coarse))
		vec_push(caveats,
			 must_asprintf("the archive is thinned within %s. The answer there "
				       "comes from sums of up to %s, and is no finer",
				       coarse, round_duration_text(effects->grain).text));
	if (span_length(effects->without_detail))
		vec_push(caveats,
			 must_asprintf("the archive is thinned within %s. Its stacks there have "
				       "no source lines, addresses or PIDs",
				       without_detail));
	if (span_length(effects->left_out))
		vec_push(caveats,
			 must_asprintf("thinned minutes within %s are left out, since their "
				       "sums cannot answer this. They have no CPUs, and no PIDs "
				       "with whole stacks",
				       left_out));
}

name_vec caveats_of_thinning(const struct coverage *coverage)
{
	name_vec caveats = {};

	add_thinning(coverage, &caveats);
	return caveats;
}

name_vec caveats_of_source(const struct coverage *coverage)
{
	const name_vec *problems = &coverage->source.problems;
	name_vec caveats = {};

	for (size_t i = 0; i < MIN(problems->len, MAX_PROBLEMS_LISTED); i++) {
		char safe[PATH_MAX];

		text_escape(safe, sizeof(safe), problems->at[i], strlen(problems->at[i]));
		vec_push(&caveats, must_strdup(safe));
	}
	if (problems->len > MAX_PROBLEMS_LISTED)
		vec_push(&caveats, must_asprintf("%zu more files could not be read",
						 problems->len - MAX_PROBLEMS_LISTED));
	add_thinning(coverage, &caveats);
	add_early_ends(coverage, &caveats);
	return caveats;
}

name_vec caveats_list(const struct totals *totals, const char *weight)
{
	name_vec caveats = caveats_of_source(&totals->coverage);

	add_hosts_without_event(totals, &caveats);
	add_waits(totals, &caveats);
	add_losses(&totals->coverage, &caveats);
	add_incomplete_stacks(totals, &caveats);
	add_weight(totals, weight, &caveats);
	add_scaled_counters(&totals->counters, &caveats);
	vec_each(note, &totals->coverage.minutes.notes)
		vec_push(&caveats, note->pid ? must_asprintf("PID %u: %s", note->pid, note->text)
					     : must_strdup(note->text));
	return caveats;
}

name_vec caveats_of_usage(const struct usage_table *usage)
{
	const struct coverage *coverage = &usage->periods.coverage;
	name_vec caveats = caveats_of_source(coverage);

	if (usage->has_samples)
		add_losses(coverage, &caveats);
	add_scaled_counters(&usage->counters, &caveats);
	if (usage->was_widened_for_idle)
		vec_push(&caveats, must_strdup(WIDENED_FOR_IDLE));
	if (usage->is_wider_than_scope)
		vec_push(&caveats,
			 must_strdup("only part of the host was sampled, but the kernel's "
				     "account of a CPU or a cgroup is of all its tasks"));
	return caveats;
}
