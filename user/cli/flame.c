#include "base/log.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "view/flame_svg.h"

/* Browsers grow slow past this many boxes. The narrowest are left out. */
#define MAX_FRAMES 30000
#define MIN_WIDTH 600
#define MAX_WIDTH 20000

static const char *flag_colour(const char *value, void *by_ipc)
{
	*(bool *)by_ipc = !strcasecmp(value, "ipc");
	return *(bool *)by_ipc || !strcasecmp(value, "kind") ? NULL : "kind or ipc";
}

static bool lacks_ipc(const struct totals *totals)
{
	bool lacks = !counter_sums_ipc(&totals->counters);

	if (lacks)
		log_error("--color ipc: IPC is n/a: %s",
			  counter_sums_why_no_ipc(&totals->counters, &totals->coverage.minutes));
	return lacks;
}

int command_flame(int argc, char **argv)
{
	struct flame flame = { .title = "Flame graph", .width = 1200 };
	const char *path = isatty(STDOUT_FILENO) ? "flame.svg" : NULL;
	const struct flag flags[] = {
		{ "output", 'o', "FILE", flag_text, &path,
		  "where to write (default: flame.svg, or a pipe)" },
		{ "title", 0, "TEXT", flag_text, &flame.title, "the heading" },
		{ "width", 0, "PIXELS", flag_count, &flame.width,
		  "the picture's width (default 1200)" },
		{ "color", 0, "BY", flag_colour, &flame.by_ipc,
		  "kind (default), or ipc to show stalled code in red" },
		{},
	};
	struct usage usage = { "flame",
			       "-o FILE [FLAGS]",
			       "Draws a flame graph as one SVG file. In a browser, click to zoom "
			       "and press / to search.",
			       { { "Flags", flags } } };
	CLEANUP(reading_free) struct reading reading;
	CLEANUP(call_tree_free) struct call_tree tree = {};

	reading_parse(&reading, &usage, argc, argv);
	if (flame.width < MIN_WIDTH || flame.width > MAX_WIDTH)
		usage_error(&usage, "--width must be from %d to %d", MIN_WIDTH, MAX_WIDTH);

	reading.with_counters = flame.by_ipc;
	if (!reading_load(&reading) || (flame.by_ipc && lacks_ipc(&reading.totals)))
		return EXIT_FAILURE;

	FILE *out = output_open(path);

	if (!out)
		return EXIT_FAILURE;
	call_tree_compute(&reading.totals,
			  &(struct tree_request){ .by_name = true, .max_rows = MAX_FRAMES }, &tree);
	flame.totals = &reading.totals;
	flame.tree = &tree;
	flame.weight = reading.weight;
	flame_print_svg(&flame, out);
	return output_close(out, path);
}
