/* `flamelog timeline` draws a chart or a heat map over time, or lists bursts. */
#include "view/time/timeline.h"

#include <sys/ioctl.h>

#include "analysis/time/timeline_samples.h"
#include "analysis/time/timeline_vital.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "view/core/caveats.h"
#include "view/core/figures.h"

#define DEFAULT_WIDTH 114
#define MIN_WIDTH 50
#define DEFAULT_SERIES 8
#define DEFAULT_BURSTS 20
#define MAX_SERIES 1000
#define JSON_BUCKETS 600
#define UNSET UINT32_MAX

struct timeline_flags {
	struct choice split;
	const char *metric;
	int64_t interval;
	uint32_t limit, width;
	bool fills, heat_map, bursts, lists_deploys, json;

	struct time_span span;
	int64_t slice;
	deploy_vec deploys;
};

static unsigned terminal_width(void)
{
	struct winsize size;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_col
		       ? DEFAULT_WIDTH
		       : MAX(size.ws_col, MIN_WIDTH);
}

/* Sets the flags' slice and span, and narrows the selection to that span. */
static int find_span(struct selection *selection, struct timeline_flags *flags)
{
	int error = timeline_find_span(selection, &flags->span, &flags->slice);

	if (error)
		return error;
	selection->span = flags->span;
	/* An older, longer slice may reach into the span. Every slice divides a minute. */
	if (flags->fills) {
		selection->span.start -= flags->span.start % MINUTE;
		selection->span.end += (MINUTE - flags->span.end % MINUTE) % MINUTE;
	}
	return 0;
}

static bool start_timeline(struct timeline *timeline, struct time_span span, int64_t interval)
{
	if (timeline_count_buckets(span, interval) <= MAX_BUCKETS) {
		timeline_init(timeline, span, interval);
		return true;
	}
	log_error("that time has more than %d intervals of %s. Select less of it", MAX_BUCKETS,
		  round_duration_text(interval).text);
	return false;
}

static int64_t chart_interval(const struct timeline_flags *flags)
{
	size_t columns = flags->json ? JSON_BUCKETS : flags->width - CHART_MARGIN;

	return flags->interval ?: timeline_round_interval(flags->span, flags->slice, columns);
}

static bool fits_slices(const struct timeline *timeline)
{
	if (timeline->unfit_slice)
		log_error("some of that time was recorded in slices of %s. Give an --interval that "
			  "is a multiple of it",
			  round_duration_text(timeline->unfit_slice).text);
	return !timeline->unfit_slice;
}

static size_t series_limit(const struct timeline_flags *flags)
{
	size_t usual =
		flags->split.chosen == SPLIT_MODE && !flags->metric ? MAX_SERIES : DEFAULT_SERIES;

	return flags->limit == UNSET ? usual : MIN(flags->limit ?: MAX_SERIES, MAX_SERIES);
}

/* Reads the samples into the timeline. An idle time with no filters is drawn as a flat line. */
static bool gather(struct reading *reading, const struct timeline_flags *flags, bool is_announced,
		   struct timeline *timeline)
{
	CLEANUP(timeline_gatherer_free) struct timeline_gatherer gatherer;

	if (flags->fills)
		timeline_allow_any_slice(timeline);
	timeline_gatherer_init(&gatherer, timeline, flags->split.chosen,
			       reading->given.selection.time);
	reading->observer = &gatherer.observer;
	reading->can_be_idle = flags->fills || !selection_has_filters(&reading->given.selection);
	reading->is_quiet = !is_announced;

	bool has_samples = reading_load(reading);

	reading->observer = NULL;
	if (has_samples)
		timeline_finish(&gatherer, &reading->totals, reading->weight, series_limit(flags));
	return has_samples;
}

static void print(const struct timeline *timeline, const struct timeline_flags *flags,
		  name_vec caveats)
{
	if (flags->json)
		timeline_print_json(timeline, &caveats, stdout);
	else if (flags->heat_map)
		timeline_print_heat_map(timeline, flags->width, stdout);
	else
		timeline_print_chart(timeline, &flags->deploys, flags->width, stdout);
	name_vec_free(&caveats);
}

static int show_heat_map(struct reading *reading, struct timeline_flags flags, bool is_announced)
{
	CLEANUP(timeline_free) struct timeline timeline = {};
	int64_t interval = heat_map_interval(flags.slice);

	if (!interval) {
		log_error(
			"a heat map needs slices of 250ms or less that divide a second, and these "
			"are %s. Record with --slice 20ms",
			round_duration_text(flags.slice).text);
		return EXIT_FAILURE;
	}
	flags.heat_map = true;
	flags.span.start -= flags.span.start % SECOND;
	if (!start_timeline(&timeline, flags.span, interval) ||
	    !gather(reading, &flags, is_announced, &timeline) ||
	    (is_announced && !fits_slices(&timeline)))
		return EXIT_FAILURE;
	if (!timeline.unfit_slice)
		print(&timeline, &flags, caveats_list(&reading->totals, reading->weight));
	return EXIT_SUCCESS;
}

static int show_samples(struct reading *reading, struct timeline_flags flags, bool is_announced)
{
	CLEANUP(timeline_free) struct timeline timeline = {};

	if (!start_timeline(&timeline, flags.span, chart_interval(&flags)) ||
	    !gather(reading, &flags, is_announced, &timeline))
		return EXIT_FAILURE;
	/* Some older files have coarser slices, so try again. Every slice divides a minute. */
	if (timeline.unfit_slice && !flags.interval) {
		flags.slice = timeline.unfit_slice % flags.slice ? MINUTE : timeline.unfit_slice;
		return show_samples(reading, flags, false);
	}

	CLEANUP(deploys_free) deploy_vec deploys = {};

	if (!fits_slices(&timeline) ||
	    (!flags.json && deploys_find(&reading->given.selection, timeline.interval, &deploys)))
		return EXIT_FAILURE;
	flags.deploys = deploys;
	print(&timeline, &flags, caveats_list(&reading->totals, reading->weight));
	if (flags.json || flags.fills || !heat_map_interval(flags.slice) ||
	    span_length(flags.span) / SECOND >= flags.width - HEAT_MAP_MARGIN)
		return EXIT_SUCCESS;
	putchar('\n');
	return show_heat_map(reading, flags, false);
}

static int show_vital(const struct usage *usage, const struct selection *selection,
		      const struct timeline_flags *flags)
{
	autofree char *name = must_strdup(flags->metric);
	char *subjects = name;
	enum vital vital = vital_find(strsep(&subjects, "="));
	struct table_request request = {
		selection, timeline_vital_grouping(vital, flags->split.chosen == SPLIT_CPU),
		chart_interval(flags), reading_show_progress, name
	};
	CLEANUP(timeline_free) struct timeline timeline = {};

	if (vital == VITAL_UNKNOWN || vital_families[vital].kind == VITAL_IS_TEXT)
		usage_error(usage,
			    "--metric: '%s' is no vital with a figure, such as cpu.steal or "
			    "cgroup.throttled_time. `flamelog stat --vitals` lists them",
			    name);
	if (!vitals_can_follow(selection, request.by))
		usage_error(usage, VITALS_ARE_NOT_SAMPLES, "--metric");
	if (!start_timeline(&timeline, flags->span, request.interval))
		return EXIT_FAILURE;

	CLEANUP(vital_totals_free) struct vital_totals totals;

	if (vital_totals_compute(&request, &totals))
		return EXIT_FAILURE;
	timeline_of_vital(&timeline, &totals, subjects, series_limit(flags));
	if (totals.periods.has_too_many_rows || !timeline.series.len) {
		reading_tell_problems(&totals.periods.coverage);
		log_error("%s is n/a: %s", flags->metric,
			  totals.periods.has_too_many_rows ? "it has too many series. Select less"
			  : !totals.rows.len && vital_families[vital].why_absent
				  ? vital_families[vital].why_absent
				  : "it was not recorded for that selection");
		return EXIT_FAILURE;
	}
	if (!fits_slices(&timeline))
		return EXIT_FAILURE;

	name_vec caveats = caveats_of_source(&totals.periods.coverage);

	reading_announce(selection, &totals.periods.coverage, &caveats);
	print(&timeline, flags, caveats);
	return EXIT_SUCCESS;
}

static int show_bursts(struct reading *reading, const struct timeline_flags *flags)
{
	if (!reading_load(reading))
		return EXIT_FAILURE;

	CLEANUP(bursts_free) struct bursts bursts;
	size_t limit = flags->limit != UNSET ? flags->limit : flags->json ? 0 : DEFAULT_BURSTS;

	if (bursts_compute(&(struct totals_request){ &reading->given.selection, reading->weight,
						     .show_progress = reading_show_progress },
			   &reading->totals, 0, &bursts))
		return EXIT_FAILURE;
	log_progress("%s", "");

	CLEANUP(name_vec_free)
	name_vec caveats =
		caveats_of_thinning(&(struct coverage){ .source.thinning = bursts.thinning });

	vec_each(caveat, &caveats)
		log_warning("%s", *caveat);
	reading->totals.coverage.source.thinning.coarse = bursts.thinning.coarse;
	reading->totals.coverage.source.thinning.grain = bursts.thinning.grain;

	size_t count = MIN(bursts.rows.len, limit ?: SIZE_MAX);

	if (flags->json)
		bursts_print_json(&bursts, count, &reading->totals, reading->weight, stdout);
	else
		bursts_print_text(&bursts, count, reading->weight, stdout);
	return EXIT_SUCCESS;
}

static int show_deploys(const struct selection *selection, const struct timeline_flags *flags)
{
	CLEANUP(deploys_free) deploy_vec deploys;
	size_t limit = flags->limit == UNSET ? SIZE_MAX : flags->limit ?: SIZE_MAX;

	if (deploys_find(
		    selection,
		    flags->interval
			    ?: timeline_round_interval(flags->span, flags->slice, JSON_BUCKETS),
		    &deploys))
		return EXIT_FAILURE;
	if (!deploys.len && !flags->json)
		puts("# No service got a new build or pod in that time.");
	(flags->json ? deploys_print_json : deploys_print_text)(&deploys, limit, stdout);
	return EXIT_SUCCESS;
}

int command_timeline(int argc, char **argv)
{
	struct timeline_flags given = { .split = { timeline_split_names, SPLIT_COUNT },
					.limit = UNSET,
					.width = terminal_width() };
	const struct flag flags[] = {
		{ "by", 0, "WHAT", flag_choice, &given.split,
		  "mode (default), comm, process, cgroup, container, pod, vm, unit, service, cpu "
		  "or host" },
		{ "metric", 0, "VITAL", flag_text, &given.metric,
		  "draw a vital, such as cpu.steal or pressure=memory/some" },
		{ "interval", 'I', "T", flag_duration, &given.interval,
		  "the time of a column (default: what fits)" },
		{ "fill", 0, NULL, flag_true, &given.fills,
		  "spread longer slices over the columns, and draw a selection without samples "
		  "too" },
		{ "heatmap", 0, NULL, flag_true, &given.heat_map,
		  "draw each second as a column of its slices" },
		{ "bursts", 0, NULL, flag_true, &given.bursts,
		  "list the functions that ran far more than usual for a while" },
		{ "deploys", 0, NULL, flag_true, &given.lists_deploys,
		  "list the new builds and pods that the chart marks" },
		{ "limit", 0, "N", flag_count, &given.limit, "at most N series or bursts" },
		{ "width", 0, "COLUMNS", flag_count, &given.width, "(default: the terminal's)" },
		{ "json", 0, NULL, flag_true, &given.json, "print JSON" },
		{},
	};
	struct usage usage = { "timeline",
			       "[FLAGS]",
			       "Draws CPU use over time. With --match, it is that of the stacks "
			       "that have the function.",
			       { { "Flags", flags } } };
	CLEANUP(reading_free) struct reading reading;

	reading_parse(&reading, &usage, argc, argv);
	if (given.heat_map + given.bursts + !!given.metric > 1 ||
	    ((given.heat_map || given.bursts) && (given.interval || given.split.chosen)))
		usage_error(&usage, "--heatmap and --bursts go neither with each other nor with "
				    "--metric, --by or --interval");
	if (given.lists_deploys &&
	    (given.heat_map || given.bursts || given.metric || given.split.chosen))
		usage_error(&usage,
			    "--deploys is a list, and goes with no flag that chooses a chart");
	if (given.fills && (given.heat_map || given.bursts || given.metric || given.lists_deploys))
		usage_error(&usage, "--fill goes only with a chart of samples");
	if (reading.given.selection.time != TIME_CPU &&
	    (given.heat_map || given.metric || given.split.chosen == SPLIT_CPU))
		usage_error(&usage, "--heatmap, --metric and --by cpu go with --time cpu");
	if (given.bursts && reading.given.selection.with_idle)
		usage_error(&usage,
			    "--bursts does not go with --idle, whose time is kept by the minute");
	if (given.width < MIN_WIDTH)
		usage_error(&usage, "--width must be at least %d", MIN_WIDTH);
	if (given.bursts)
		return show_bursts(&reading, &given);

	int error = find_span(&reading.given.selection, &given);

	if (error) {
		if (error == -ENODATA && reading_load(&reading))
			log_error("that time is shorter than the recording's slice");
		return EXIT_FAILURE;
	}
	if (given.lists_deploys)
		return show_deploys(&reading.given.selection, &given);
	if (given.metric)
		return show_vital(&usage, &reading.given.selection, &given);
	return (given.heat_map ? show_heat_map : show_samples)(&reading, given, true);
}
