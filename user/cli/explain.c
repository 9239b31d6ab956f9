/* `flamelog explain` finds what went wrong. analysis/explain/explanation.h describes the steps. */
#include "view/explain/explain.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "view/core/caveats.h"
#include "watch/follow.h"

#define DEFAULT_FINDINGS 5
#define DEFAULT_PAGE "http://127.0.0.1:8099/"
#define EXIT_NO_ALL_CLEAR 3

struct explainer {
	struct reading reading;
	struct time_span asked;
	struct outliers outliers;
	uint32_t limit;
	enum time_kind time;
	bool json, checks, follows;
	const char *page;
};

static void say_nothing_was_recorded(const struct selection *selection, bool is_last_day)
{
	reading_explain_emptiness(selection, &NO_COVERAGE,
				  is_last_day
					  ? "nothing was recorded in the last 24 hours; choose a "
					    "time with --since"
					  : "nothing was recorded in that time");
}

/* Widens the selection's time to include its baseline. Returns false after logging why. */
static bool choose_scan(struct selection *selection, bool is_last_day)
{
	struct time_span scanned;

	if (explanation_find_scan_span(selection, &scanned))
		return false;
	if (!span_length(scanned)) {
		say_nothing_was_recorded(selection, is_last_day);
		return false;
	}
	selection->span = scanned;
	return true;
}

static bool can_explain(const struct selection *selection, const struct totals *totals,
			struct time_span asked)
{
	if (!coverage_time_in(&totals->coverage, asked)) {
		reading_explain_emptiness(selection, &totals->coverage,
					  "nothing was recorded in that time");
		return false;
	}
	if (streq(totals->unit, UNIT_OF_TIME))
		return true;
	log_error("explain needs CPU time, and this is a profile of %s. Record with cpu-clock as "
		  "the first event",
		  totals->event);
	return false;
}

static int print(const struct explainer *explainer, const struct explanation *explanation,
		 const struct totals *totals, size_t hosts_scanned)
{
	const struct selection_flags *given = &explainer->reading.given;
	const struct outliers *outliers = &explainer->outliers;
	CLEANUP(name_vec_free) name_vec caveats = caveats_list(totals, WEIGHT_CPU);
	autofree char *baseline = span_text(totals->coverage.recorded);

	log_progress("%s", "");
	reading_announce(&given->selection, &(struct coverage){ .recorded = explanation->asked },
			 &caveats);
	if (explanation->survey.baseline_is_outside)
		log_info("the baseline is the rest of %s", baseline);

	const struct explain_report report = { explanation,
					       totals,
					       &given->selection,
					       given->has_source,
					       dict_count(&outliers->hosts) > 1,
					       outliers,
					       MIN(outliers->list.len,
						   explainer->limit ?: SIZE_MAX),
					       hosts_scanned };

	(explainer->json ? explain_print_json : explain_print_text)(&report, stdout);
	return explainer->checks && explain_verdict(&report) != VERDICT_CLEAR ? EXIT_NO_ALL_CLEAR
									      : EXIT_SUCCESS;
}

static int scan_and_print(struct explainer *explainer)
{
	struct reading *reading = &explainer->reading;
	const struct totals_request request = { &reading->given.selection,
						.show_progress = reading_show_progress };
	CLEANUP(explanation_free) struct explanation explanation;

	reading->observer = explanation_start(&explanation, request.selection->span);

	bool is_loaded = reading_load(reading);

	reading->observer = NULL;
	if (!is_loaded || !can_explain(request.selection, &reading->totals, explainer->asked))
		return EXIT_FAILURE;
	if (explanation_compute(
		    &(struct explanation_request){ &request, &reading->totals, explainer->asked,
						   explainer->limit ?: SIZE_MAX, explainer->time },
		    &explanation))
		return EXIT_FAILURE;
	if (!explanation.survey.has_baseline) {
		reading_tell_problems(&reading->totals.coverage);
		log_error("less than %d s were recorded, which is too short to tell what is usual. "
			  "Try `flamelog report` or `flamelog locks`",
			  LEAST_BASELINE_SECONDS);
		return EXIT_FAILURE;
	}

	size_t host_count = explanation.survey.hosts.len;

	if (host_count > 1 && !dict_count(&explainer->outliers.hosts) &&
	    outliers_compute(&request, explainer->asked, &explainer->outliers))
		return EXIT_FAILURE;
	return print(explainer, &explanation, &reading->totals, host_count);
}

/* A fleet may be too large to scan, so first find the hosts that stand out, and scan those. */
static int explain_fleet(struct explainer *explainer)
{
	struct selection *selection = &explainer->reading.given.selection;
	struct outliers *outliers = &explainer->outliers;
	const struct totals *totals = &outliers->totals;

	if (outliers_compute(
		    &(struct totals_request){ selection, .show_progress = reading_show_progress },
		    explainer->asked, outliers))
		return EXIT_FAILURE;
	if (outliers_can_scan_all(outliers))
		return scan_and_print(explainer);
	if (!can_explain(selection, totals, explainer->asked))
		return EXIT_FAILURE;
	outliers_choose_hosts(outliers, explainer->limit ?: SIZE_MAX, &selection->hosts);
	if (selection->hosts.len)
		return scan_and_print(explainer);
	return print(explainer, &(struct explanation){ totals->coverage.recorded }, totals, 0);
}

static void free_explainer(struct explainer *explainer)
{
	reading_free(&explainer->reading);
	outliers_free(&explainer->outliers);
}

int command_explain(int argc, char **argv)
{
	CLEANUP(free_explainer)
	struct explainer explainer = { { .can_be_idle = true, .is_quiet = true },
				       .limit = DEFAULT_FINDINGS };
	const struct flag flags[] = {
		{ "limit", 0, "N", flag_count, &explainer.limit,
		  "show at most N findings (default 5)" },
		{ "json", 0, NULL, flag_true, &explainer.json, "print JSON" },
		{ "check", 0, NULL, flag_true, &explainer.checks,
		  "exit with 3 if there is a finding, or the CPUs are saturated" },
		{ "follow", 'f', NULL, flag_true, &explainer.follows,
		  "keep running, and print a line of JSON when a finding starts or ends" },
		{ "page", 0, "URL", flag_text, &explainer.page,
		  "the web page, for the links in those lines (default " DEFAULT_PAGE ")" },
		{},
	};
	struct usage usage = {
		"explain",
		"[FLAGS]",
		"Finds the episodes and trends that stand out from the host's own past, by default "
		"in the\nlast 24 hours, and says what each was, who did it, and where to look "
		"next.",
		{ { "Flags", flags } }
	};
	struct selection *selection = &explainer.reading.given.selection;

	selection_flags_parse(&explainer.reading.given, &usage, argc, argv);

	/* It reads CPU time and waits side by side, and --time only chooses among the findings. */
	explainer.time = explainer.reading.given.time.was_given ? selection->time : TIME_WALL;
	selection->time = TIME_CPU;
	selection->with_idle = false;
	if (explainer.follows &&
	    (explainer.checks || explainer.reading.given.has_time || selection->clickhouse.url))
		usage_error(&usage, "--follow watches an archive from now on, so it takes no time, "
				    "--check or --clickhouse");
	if (explainer.follows) {
		follow_findings(
			(struct follow_request){ selection, explainer.reading.given.has_source,
						 explainer.time, explainer.page ?: DEFAULT_PAGE });
		return EXIT_FAILURE;
	}

	int64_t now = clock_read(CLOCK_REALTIME);

	if (!selection->span.start)
		selection->span.start = MAX(MIN(selection->span.end, now) - DAY, 0);
	if (selection->span.end == INT64_MAX && selection->span.start < now)
		selection->span.end = now;
	explainer.asked = selection->span;
	if (!choose_scan(selection, !explainer.reading.given.has_time))
		return EXIT_FAILURE;
	return selection->clickhouse.url ? explain_fleet(&explainer) : scan_and_print(&explainer);
}
