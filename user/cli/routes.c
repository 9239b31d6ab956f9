#include "cli/routes.h"

#include "analysis/explain/recent.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "exchange/export/table.h"
#include "view/core/contents.h"
#include "view/core/json.h"
#include "view/usage/metrics.h"

#define FINDINGS_IN_METRICS 10

#define SVG "image/svg+xml"
#define SIDES "at base new normalize weight"

static int answer_archive(int argc, char **argv)
{
	CLEANUP(reading_free) struct reading reading;
	CLEANUP(metadata_free) struct metadata newest;
	const struct selection *selection = &reading.given.selection;
	struct time_span extent = {};
	struct archive_state state = {};

	reading_parse(&reading, &(struct usage){ argv[0] }, argc, argv);
	if (selection->clickhouse.url)
		reading.given.selection.span = ALL_TIME;
	if (source_find_newest(selection, &newest) ||
	    (newest.slice_ns && source_extent(selection, selection->span, &extent)))
		return EXIT_FAILURE;
	if (!span_length(extent)) {
		reading_load(&reading); /* This logs what is wrong with the source. */
		return EXIT_FAILURE;
	}
	if (source_is_growing(selection, &state.is_growing))
		return EXIT_FAILURE;
	/* Only a bundle selects a time by itself, and what it holds before that is its baseline. */
	state.recorded = span_overlap(extent, selection->span);
	state.baseline = (struct time_span){ extent.start, state.recorded.start };
	state.lateness = source_lateness(selection);
	state.now = clock_read(CLOCK_REALTIME);
	archive_print_json(&state, &newest, stdout);
	return EXIT_SUCCESS;
}

static int answer_names(int argc, char **argv)
{
	CLEANUP(reading_free) struct reading reading;
	CLEANUP(filter_names_free) struct filter_names names;

	filter_names_init(&names);
	reading_parse(&reading, &(struct usage){ "report" }, argc, argv);
	reading.observer = &names.observer;
	if (!reading_load(&reading))
		return EXIT_FAILURE;
	filter_names_finish(&names, &reading.totals);
	filter_names_print_json(&names, &reading.totals, stdout);
	return EXIT_SUCCESS;
}

static int answer_span(int argc, char **argv)
{
	CLEANUP(selection_flags_free) struct selection_flags given;

	selection_flags_parse(&given, &(struct usage){ argv[0] }, argc, argv);
	if (given.selection.span.end == INT64_MAX)
		given.selection.span.end = clock_read(CLOCK_REALTIME);
	print_json(span_json(given.selection.span), stdout);
	return EXIT_SUCCESS;
}

static int answer_metrics(int argc, char **argv)
{
	CLEANUP(selection_flags_free) struct selection_flags given;
	CLEANUP(health_free) struct health health;
	CLEANUP(recent_free) struct recent recent = {};

	selection_flags_parse(&given, &(struct usage){ argv[0] }, argc, argv);
	if (health_compute(&given.selection, &health))
		return EXIT_FAILURE;

	const char *host = health.newest.host;
	struct selection of_host = given.selection;
	struct explanation_request request = { .asked = { health.last_drain - RECENT_TIME,
							  health.last_drain },
					       FINDINGS_IN_METRICS,
					       TIME_WALL };

	of_host.hosts = (string_vec){ &host, 1 };
	if (health.recorded_ns && recent_compute(&of_host, request, &recent))
		return EXIT_FAILURE;
	metrics_print(&health, &recent.explanation, stdout);
	return EXIT_SUCCESS;
}

static const struct route fixed_routes[] = {
	{ "/api/archive", "serve", answer_archive, .takes_no_selection = true },
	{ "/api/names", "serve", answer_names },
	{ "/api/span", "report", answer_span, NULL, "since until around window",
	  .takes_no_selection = true },
	{ "/api/timeline", "timeline", command_timeline, "--json",
	  "by metric interval limit weight", "fill heatmap bursts deploys" },
	{ "/api/flame", "flame", command_flame, "--format=json", "frames search color weight",
	  "reverse" },
	{ "/api/report", "report", command_report, "--json",
	  "sort callers callees limit levels percent-limit weight",
	  "lines children tree no-counters" },
	{ "/api/diff", "diff", command_diff, "--json", SIDES " limit by callers callees levels",
	  "children all" },
	{ "/api/diff/flame", "diff", command_diff, "--output=- --format=json",
	  SIDES " frames search", "reverse" },
	{ "/api/stat", "stat", command_stat, "--json", "by interval limit", "vitals" },
	{ "/api/locks", "locks", command_locks, "--json", "by limit weight" },
	{ "/api/explain", "explain", command_explain, "--json", "limit", .is_slow = true },
	{ "/download/flame.svg", "flame", command_flame, "--format=svg",
	  "frames color weight title width", "reverse", SVG, "flame.svg" },
	{ "/download/diff.svg", "diff", command_diff, "--output=- --format=svg",
	  SIDES " frames title width", "reverse", SVG, "diff.svg" },
	{ "/metrics", "serve", answer_metrics,
	  .content_type = "text/plain; version=0.0.4; charset=utf-8", .is_shared = true,
	  .takes_no_selection = true },
};

static void add_download(struct routes *routes, const struct export_format *format)
{
	char *path = must_asprintf("/download/%s", format->download_name);
	char *flag = must_asprintf("--format=%s", format->name);

	vec_push(&routes->texts, path);
	vec_push(&routes->texts, flag);
	vec_push(&routes->all, (struct route){ path, "export", command_export, flag, "weight", NULL,
					       format->content_type, format->download_name,
					       .is_slow = format->needs_labels });
}

struct routes routes_make(void)
{
	struct routes routes = {};

	for (size_t i = 0; i < ARRAY_SIZE(fixed_routes); i++)
		vec_push(&routes.all, fixed_routes[i]);
	for (size_t i = 0; i < export_format_count; i++)
		if (export_formats[i]->download_name && export_formats[i]->content_type)
			add_download(&routes, export_formats[i]);
	vec_push(&routes.all, (struct route){});
	return routes;
}

void routes_free(struct routes *routes)
{
	vec_free(&routes->all);
	name_vec_free(&routes->texts);
}
