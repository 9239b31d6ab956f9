#include "cli/reading.h"

#include "base/log.h"
#include "view/core/caveats.h"
#include "view/core/messages.h"

static const char *flag_weight(const char *value, void *target)
{
	return flag_text(!strcasecmp(value, WEIGHT_CPU)	      ? WEIGHT_CPU
			 : !strcasecmp(value, WEIGHT_SAMPLES) ? WEIGHT_SAMPLES
							      : value,
			 target);
}

void reading_add_flags(struct reading *reading, struct usage *usage)
{
	*reading = (struct reading){
		.flags = { { "weight", 0, "WHAT", flag_weight, &reading->weight,
			     "cpu, samples, or a recorded counter (default: the event's own)" } }
	};
	usage_add_group(usage, "Weight", reading->flags);
	selection_flags_add(&reading->given, usage);
}

char **reading_parse(struct reading *reading, struct usage *usage, int argc, char **argv)
{
	reading_add_flags(reading, usage);

	char **operands = flags_parse(usage, argc, argv);

	selection_flags_resolve(&reading->given, usage);
	return operands;
}

void reading_show_progress(size_t done, size_t total)
{
	static int64_t next;
	int64_t now = monotonic_now();

	if (next && now >= next)
		log_progress("flamelog: reading file %zu of %zu", done, total);
	if (now >= next)
		next = now + (next ? 100 * MILLISECOND : SECOND);
}

void reading_announce(const struct selection *selection, const struct coverage *coverage,
		      const name_vec *caveats)
{
	autofree char *source = source_text(selection), *span = span_text(coverage->recorded);
	uint32_t hosts = dict_count(&coverage->source.hosts);

	if (hosts > 1)
		log_info("%s, %s, %u hosts", source, span, hosts);
	else
		log_info("%s, %s", source, span);
	vec_each(caveat, caveats)
		log_warning("%s", *caveat);
}

static bool was_empty;

bool reading_was_empty(void)
{
	return was_empty;
}

void reading_tell_problems(const struct coverage *coverage)
{
	CLEANUP(name_vec_free) name_vec thinning = caveats_of_thinning(coverage);

	vec_each(problem, &coverage->source.problems)
		log_error("%s", *problem);
	vec_each(caveat, &thinning)
		log_warning("%s", *caveat);
}

void reading_explain_emptiness(const struct selection *selection, const struct coverage *coverage,
			       const char *finding)
{
	autofree char *source = source_text(selection);
	struct time_span extent;

	reading_tell_problems(coverage);
	if (source_extent(selection, ALL_TIME, &extent))
		return;
	was_empty =
		!coverage->source.problems.len && !span_length(coverage->source.thinning.left_out);
	if (span_length(extent)) {
		autofree char *held = span_text(extent);

		log_error("%s. %s holds %s", finding, source, held);
	} else if (selection->clickhouse.url) {
		log_error("%s holds no recording. Send some with `flamelog ship`", source);
	} else if (!coverage->source.problems.len) {
		log_error("%s holds no recording. Make one with `flamelog record`, or name "
			  "another archive with --dir",
			  source);
	}
}

void reading_explain_absence(const struct call_tree *tree, const char *function)
{
	autovec string_vec similar = call_tree_similar_names(tree, function);
	autobuf struct buf names = {};

	vec_each(name, &similar)
		buf_printf(&names, "%s'%s'", names.len ? ", " : ". Did you mean ", *name);
	log_error("no selected stack has a function '%s'%s", function,
		  names.at ?: ". `flamelog report` lists them");
	was_empty = true;
}

bool reading_load(struct reading *reading)
{
	const struct selection *selection = &reading->given.selection;
	const struct totals *totals = &reading->totals;

	totals_free(&reading->totals);
	reading->source_failed =
		totals_compute(&(struct totals_request){ selection, reading->weight,
							 reading->by_line, reading->with_counters,
							 reading_show_progress, reading->observer },
			       &reading->totals);
	if (reading->source_failed)
		return false;
	log_progress("%s", "");

	autofree char *others = name_set_text(&totals->other_events);

	reading->weight = reading->weight ?: totals_own_weight(totals);
	if (why_no_such_time(totals)) {
		reading_tell_problems(&totals->coverage);
		log_error("%s", why_no_such_time(totals));
		was_empty = !totals->waits_recorded_ns && !totals->coverage.source.problems.len;
		return false;
	}
	if (!totals->all.samples && !totals->all.weight &&
	    !(reading->can_be_idle && coverage_has_time(&totals->coverage))) {
		autofree char *finding = why_no_samples(selection, totals);

		reading_explain_emptiness(selection, &totals->coverage, finding);
		return false;
	}
	if (totals->uncounted_samples && totals->uncounted_samples == totals->all.samples &&
	    !totals->all.weight) {
		autofree char *why = why_no_weight(totals, reading->weight);

		reading_tell_problems(&totals->coverage);
		log_error("%s", why);
		return false;
	}
	if (reading->is_quiet)
		return true;

	CLEANUP(name_vec_free) name_vec caveats = caveats_list(totals, reading->weight);

	reading_announce(selection, &totals->coverage, &caveats);
	if (others && !selection->event)
		log_info("this is the profile of %s; --event can also be %s", totals->event,
			 others);
	return true;
}

void reading_free(struct reading *reading)
{
	selection_flags_free(&reading->given);
	totals_free(&reading->totals);
}
