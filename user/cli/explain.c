#include "view/explain.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "view/caveats.h"

#define DEFAULT_FINDINGS 5
#define MAX_DAYS 8

static void say_nothing_was_recorded(const struct selection *selection, bool is_last_day)
{
	reading_explain_emptiness(selection, &NO_COVERAGE,
				  is_last_day
					  ? "nothing was recorded in the last 24 hours; choose a "
					    "time with --since"
					  : "nothing was recorded in that time");
}

/* Widens the selection's time to its baseline's, within what the archive holds. */
static bool choose_scan(struct selection *selection, bool is_last_day)
{
	struct time_span wanted = explanation_scan_span(selection->span), held;

	if (!source_extent(selection, wanted, &held) ||
	    !span_length(span_overlap(held, selection->span))) {
		say_nothing_was_recorded(selection, is_last_day);
		return false;
	}
	selection->span = span_overlap(wanted, held);
	/* A slice is selected if its start is. */
	selection->span.start -= selection->span.start % MINUTE * (held.start > wanted.start);
	if (span_length(selection->span) <= MAX_DAYS * DAY)
		return true;
	log_error("explain scans at most %d days. Choose fewer with --since and --until", MAX_DAYS);
	return false;
}

static bool can_explain(const struct reading *reading, struct time_span selected)
{
	const struct totals *totals = &reading->totals;

	if (!coverage_time_in(&totals->coverage, selected)) {
		say_nothing_was_recorded(&reading->given.selection, false);
		return false;
	}
	if (streq(totals->unit, UNIT_OF_TIME))
		return true;
	log_error("explain needs CPU time, and this is a profile of %s. Record with cpu-clock as "
		  "the first event",
		  totals->event);
	return false;
}

static void announce(const struct reading *reading, const struct explanation *explanation)
{
	struct coverage selected = { .recorded = explanation->selected };
	CLEANUP(name_vec_free) name_vec caveats = caveats_list(&reading->totals, WEIGHT_CPU);
	autofree char *baseline = span_text(reading->totals.coverage.recorded);

	reading_announce(&reading->given.selection, &selected, &caveats);
	if (explanation->baseline_is_outside)
		log_info("the baseline is the rest of %s", baseline);
}

static int explain(const struct reading *reading, const struct scan *scan,
		   struct time_span selected, uint32_t limit, bool json)
{
	const struct selection *selection = &reading->given.selection;
	CLEANUP(explanation_free) struct explanation explanation;

	explanation_compute(
		&(struct explanation_request){
			&(struct totals_request){ selection,
						  .show_progress = reading_show_progress },
			&reading->totals, scan, selected, limit ?: SIZE_MAX },
		&explanation);
	log_progress("%s", "");
	if (!explanation.has_baseline) {
		log_error("less than %d s were recorded, which is too short to tell what is usual. "
			  "Try `flamelog report` or `flamelog locks`",
			  LEAST_BASELINE_SECONDS);
		return EXIT_FAILURE;
	}
	announce(reading, &explanation);
	(json ? explain_print_json : explain_print_text)(
		&(struct explain_report){ &explanation, &reading->totals,
					  reading->given.has_dir ? &selection->dirs
								 : &(string_vec){},
					  scan->hosts.len > 1 },
		stdout);
	return EXIT_SUCCESS;
}

int command_explain(int argc, char **argv)
{
	uint32_t limit = DEFAULT_FINDINGS;
	bool json = false;
	const struct flag flags[] = {
		{ "limit", 0, "N", flag_count, &limit, "show at most N findings (default 5)" },
		{ "json", 0, NULL, flag_true, &json, "print JSON" },
		{},
	};
	struct usage usage = {
		"explain",
		"[FLAGS]",
		"Finds the episodes that stand out from the host's own baseline, by default in the "
		"last\n24 hours, and says what each was, who did it, and where to look next.",
		{ { "Flags", flags } }
	};
	CLEANUP(reading_free) struct reading reading = { .can_be_idle = true, .is_quiet = true };
	struct selection *selection = &reading.given.selection;

	selection_flags_parse(&reading.given, &usage, argc, argv);

	bool is_last_day = !selection->span.start && selection->span.end == INT64_MAX;
	int64_t now = clock_read(CLOCK_REALTIME);

	if (!selection->span.start)
		selection->span.start = MAX(MIN(selection->span.end, now) - DAY, 0);
	if (selection->span.end == INT64_MAX && selection->span.start < now)
		selection->span.end = now;

	struct time_span selected = selection->span;

	if (!choose_scan(selection, is_last_day))
		return EXIT_FAILURE;

	CLEANUP(scan_free) struct scan scan;

	scan_init(&scan, selection->span);
	reading.observer = &scan.observer;
	if (!reading_load(&reading) || !can_explain(&reading, selected))
		return EXIT_FAILURE;
	return explain(&reading, &scan, selected, limit, json);
}
